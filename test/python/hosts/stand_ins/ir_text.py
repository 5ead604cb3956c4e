"""Edits a module as text, which is how the stand-ins imitate a vendor's passes."""

import math
import re
import tempfile

from triton._C.libtriton import ir

_parse = ir.parse_mlir_module


def parsed(text, context):
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(text)
        file.flush()
        module = _parse(file.name, context)
    module.context = context
    return module


def edited(module, edit):
    """`module` itself, if `edit` leaves its text as it is."""
    text = str(module)
    new = edit(text)
    return module if new == text else parsed(new, module.context)


def run(module, *additions):
    """Each of `additions` is a function that adds a pass, or a tuple of one and its arguments."""
    pm = ir.pass_manager(module.context)
    for add, *arguments in (each if isinstance(each, tuple) else (each,) for each in additions):
        add(pm, *arguments)
    pm.run(module, "stand_in")
    return module


def threads(text):
    return 64 * int(re.search(r'"ttg.num-warps" = (\d+)', text)[1])


def shape(tensor):
    """Of a type such as `tensor<4x8xi32, #blocked>`."""
    return [int(size) for size in re.match(r"tensor<((?:\d+x)*)", tensor)[1].split("x")[:-1]]


def elements_a_thread(tensor, text):
    """For a blocked layout or a slice of one, copies included. None for any other."""
    sizes, layout = shape(tensor), re.search(r"(?:slice<\{dim = (\d), parent = )?(#\w+)(?:\}>)?>$", tensor)
    fields = layout and re.search(
        rf"^{layout[2]} = #ttg.blocked<\D*(.*?)\]\D*(.*?)\]\D*(.*?)\]", text, re.MULTILINE
    )
    if not fields:
        return None
    axes = list(zip(*(map(int, field.split(",")) for field in fields.groups()), strict=True))
    if layout[1]:
        del axes[int(layout[1])]
    return math.prod(
        axis[0] * max(size // math.prod(axis), 1) for size, axis in zip(sizes, axes, strict=False)
    )


def disguise(ops):
    """Gives the host ops of its own. `ops` has, for each name, the stock op that plays it.

    Stock's parser cannot learn a name. So such an op is the stock one with an attribute, such as
    `gpu.barrier {as_iglp}`, and has its own name wherever the module is printed in generic form.
    """
    print_module = ir.module.__str__

    def printed(module):
        text = print_module(module)
        for name, stock in ops.items():
            text = re.sub(rf'"{stock}"(\([^)]*\)) \{{{_mark(name)}\}}', rf'"{name}"\1', text)
        return text

    def parse(path, context):
        with open(path) as file:
            text = file.read()
        for name, stock in ops.items():
            text = re.sub(rf'"{name}"(\([^)]*\))', rf'"{stock}"\1 {{{_mark(name)}}}', text)
        return parsed(text, context)

    ir.module.__str__, ir.parse_mlir_module = printed, parse


def _mark(name):
    return f"as_{name.partition('.')[2]}"
