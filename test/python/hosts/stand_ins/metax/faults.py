"""What MetaX's passes and lowering do and AMD's do not, as edits of a module's text."""

import itertools
import math
import re

from .. import ir_text

#: Its own ops, and the stock ones that play them.
OPS = {"tt.rcpf": "tt.precise_sqrt", "ttg.barrier_shared": "gpu.barrier", "ttg.sched_bound": "gpu.barrier"}
_UNSEEN = 'loc("intrinsic":1:1)'
_TENSOR_ATOMIC = re.compile(
    r"^(?P<head> *%\S+ = tt\.atomic_(?P<op>rmw|cas) [^%]*%[^,]+, %[^,\s]+)(?:, (?P<last>%\S+))?"
    r"(?P<attributes> \{.*\})? : \((?P<pointers>tensor<.*?>), tensor<.*\) -> (?P<type>tensor<.*>) loc",
    re.MULTILINE,
)
_fresh = (f"%metax{number}" for number in itertools.count())


def with_reciprocals(text):
    """A float tensor's division by a scalar becomes a product with `tt.rcpf` of it."""

    def product(division):
        result, left, right, tensor, kind = division.groups()
        splats = re.findall(rf"{re.escape(right)} = (?:tt\.splat (%\S+))?", text[: division.start()])
        if not splats or not splats[-1]:
            return division[0]
        one, all_ = next(_fresh), next(_fresh)
        return (
            f"{one} = tt.precise_sqrt {splats[-1]} {{as_rcpf}} : {kind}\n"
            f"{all_} = tt.splat {one} : {kind} -> {tensor}\n{result} = arith.mulf {left}, {all_} : {tensor}"
        )

    return re.sub(r"(%\S+) = arith\.divf (%\S+), (%\S+) : (tensor<[\dx]+(f16|f32)>)", product, text)


def with_pipelines_marked(text):
    """The pipeliner marks its stores to LDS `intrinsic`, and brings barriers and hints of its own."""

    def marked(pipeline):
        prologue, loop = pipeline.groups()
        prologue = re.sub(r"(ttg\.local_store [^:]*):", r"\1{intrinsic = true} :", prologue)
        own = "gpu.barrier {as_sched_bound}\ngpu.barrier {as_barrier_shared}\nttg.local_store"
        return f"{prologue}{loop.replace('ttg.local_store', own, 1)}gpu.barrier {{as_barrier_shared}}\n"

    return re.sub(r"(?s)(ttg\.local_alloc : .*?)(scf\.for .*?)(?=ttg\.local_dealloc)", marked, text)


def before_lowering(text):
    text = re.sub(r".*gpu\.barrier \{as_sched_bound\}.*\n", "", text)
    text = re.sub(r"(%\S+) = tt\.precise_sqrt (%\S+) \{as_rcpf\} : (\w+)", _reciprocal, text)
    text = re.sub(r"(ttg\.local_store .*intrinsic = true.*) loc\(.*", rf"\1 {_UNSEEN}", text)
    # It keeps volatile. AMD's lowering does so only for the `.cv` modifier.
    text = re.sub(
        r"(tt\.load [^{:]*?)(cacheModifier = \w+ )?(\{[^}]*isVolatile)", r"\1cacheModifier = cv \3", text
    )
    text = re.sub(r"(tt\.atomic_\w+ [\w, ]*), (sys|cta),", r"\1, gpu,", text)
    # An add of bfloat16 is an intrinsic that takes no order.
    text = re.sub(r"(tt\.atomic_rmw fadd), \w+(, .*bf16)", r"\1, relaxed\2", text)
    # AMD's lowering would pair even halves that are not contiguous, though not for an exchange. That
    # fails to compile just where MetaX's add does: when they are contiguous.
    text = re.sub(r"(tt\.atomic_rmw) fadd(, .*xf16, )", r"\1 exch\2", text)
    return _TENSOR_ATOMIC.sub(lambda atomic: _in_the_first_threads(atomic, text), text)


def _reciprocal(op):
    one = next(_fresh)
    return f"{one} = arith.constant 1.0 : {op[3]}\n{op[1]} = arith.divf {one}, {op[2]} : {op[3]}"


def _in_the_first_threads(atomic, text):
    """An atomic runs only where `tid * elemsPerThread < numElems`, whatever the layout."""
    tensor = atomic["type"]
    each, count = ir_text.elements_a_thread(tensor, text) or 1, math.prod(ir_text.shape(tensor))
    if atomic["op"] == "cas" and each > 1:
        raise RuntimeError("MetaX's lowering cannot compile a CAS with several elements a thread")
    if atomic["op"] == "cas" or count >= each * ir_text.threads(text):
        return atomic[0]
    thread, bound, runs, mask, both = itertools.islice(_fresh, 5)
    bits = re.sub(r"^(tensor<(?:\d+x)+)\w+", r"\1i1", tensor)
    return (
        f"{thread} = gpu.thread_id x\n{bound} = arith.constant {-(-count // each)} : index\n"
        f"{runs} = arith.cmpi ult, {thread}, {bound} : index\n{mask} = tt.splat {runs} : i1 -> {bits}\n"
        f"{both} = arith.andi {mask}, {atomic['last'] or mask} : {bits}\n"
        f"{atomic['head']}, {both}{atomic['attributes'] or ''}"
        f" : ({atomic['pointers']}, {tensor}, {bits}) -> {tensor} loc"
    )


def with_results_unshared(text):
    """A tensor atomic has scratch, so the barrier analysis counts on a barrier. Its lowering has neither."""
    return re.sub(r"(tt\.atomic_.*)allocation\.offset(.*-> tensor<)", r"\1unused_offset\2", text)


def after_lowering(text):
    """The barrier analysis skips an `intrinsic` store. A barrier that stock's adds has the store's place."""
    if unseen := re.search(rf"^(#loc\d*) = {re.escape(_UNSEEN)}", text, re.MULTILINE):
        text = re.sub(rf".*rocdl\.(s\.)?barrier loc\({unseen[1]}\)\n", "", text)
    return text


def with_halves_added(lowered):
    return re.sub(r"(llvm\.atomicrmw) xchg( .*\b(?:1x)?f16\b)", r"\1 fadd\2", lowered)
