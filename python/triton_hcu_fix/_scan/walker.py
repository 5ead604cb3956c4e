"""Goes through a kernel and all that it calls, once, as Triton's frontend would.

It takes both arms of a branch unless a constant decides it. A loop's body is walked once, with each
variable that the loop assigns standing for its value on any trip.
"""

import ast
import re
from dataclasses import dataclass, field, replace
from functools import reduce

from . import expressions, language
from .events import Events, Loop, Past, Places, Tail
from .modules import UnreadableSource, dotted, statements
from .names import Constant, Function, Names, Outside
from .values import NONE, Element, Origin, Value, computed, constant, either, sequence

#: Calls are followed as often as Triton inlines them, which can double with each level.
MAX_STEPS = 500_000
_SCALAR_BUILTINS = ("min", "max")

Variables = dict[str, Value]


@dataclass
class _Frame:
    function: Function
    #: The calls that lead to it, innermost first.
    callers: Places
    variables: Variables
    returned: list[tuple[Value, Past]] = field(default_factory=list)


def _assigned(loop: ast.While | ast.For) -> set[str]:
    targets = [
        target
        for node, _ in statements([loop])
        for target in getattr(node, "targets", None) or [getattr(node, "target", None)]
    ]
    for target in targets:
        targets += getattr(target, "elts", ())
    return {target.id for target in targets if isinstance(target, ast.Name)}


def _joined(one: Variables, other: Variables) -> Variables:
    return {**one, **other, **{name: either(one[name], other[name]) for name in one.keys() & other.keys()}}


def _parameter(node: ast.arg) -> Value:
    annotation = ast.unparse(node.annotation) if node.annotation else ""
    if "constexpr" in annotation:
        return Value(is_static=True)
    element = language.element_named(set(re.findall(r"\b(?:u?int|b?float)\d+", annotation)))
    value = Value(origins=frozenset([Origin()]))
    return value._replace(pointee=element) if "pointer" in annotation else value._replace(element=element)


def walk(names: Names, kernel: Function) -> Events:
    """Raises UnreadableSource for a kernel that is too large."""
    parameters = kernel.node.args
    variables = {each.arg: _parameter(each) for each in (*parameters.args, *parameters.kwonlyargs)}
    walker = _Walker(names, _Frame(kernel, (), variables))
    result = walker.body()
    walker.events.needed |= result.origins
    return walker.events


class _Walker:
    def __init__(self, names: Names, frame: _Frame) -> None:
        self._names = names
        self._frames = [frame]
        self._past = Past()
        self._whiles = self._steps = 0
        self.events = Events()

    @property
    def _frame(self) -> _Frame:
        return self._frames[-1]

    def _places(self, node: ast.expr | ast.stmt) -> Places:
        return ((self._frame.function.module.path, node.lineno), *self._frame.callers)

    def body(self) -> Value:
        """Walks the innermost function, and gives what it returns."""
        frame = self._frame
        if self._block(frame.function.node.body):
            frame.returned.append((NONE, self._past))
        self._past = reduce(Past.join, (past for _, past in frame.returned))
        return reduce(either, (value for value, _ in frame.returned))

    # Statements. Each method returns whether control goes on after it.

    def _block(self, statements: list[ast.stmt]) -> bool:
        return all(self._statement(each) for each in statements)

    def _statement(self, node: ast.stmt) -> bool:
        match node:
            case ast.If():
                return self._if(node)
            case ast.With():
                return self._block(node.body)
            case ast.Return():
                value = self._evaluate(node.value)
                self._frame.returned.append((value, replace(self._past)))
                return False
            case ast.While() | ast.For():
                self._loop(node)
            case ast.Assign():
                value = self._evaluate(node.value)
                for target in node.targets:
                    self._assign(target, value)
            case ast.AnnAssign(value=ast.expr()):
                self._assign(node.target, self._evaluate(node.value))
            case ast.AugAssign():
                self._assign(node.target, self._evaluate(ast.BinOp(node.target, node.op, node.value)))
            case ast.Assert():
                self.events.needed |= self._evaluate(node.test).origins
            case ast.Expr():
                self._evaluate(node.value)
        return True

    def _assign(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Name):
            self._frame.variables[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List):
            fits = value.items is not None and len(value.items) == len(target.elts)
            for index, each in enumerate(target.elts):
                self._assign(each, value.items[index] if fits and value.items else computed([value]))
        else:
            self.events.needed |= value.origins  # A field of an aggregate, which is not followed.

    def _if(self, node: ast.If) -> bool:
        test, frame = self._evaluate(node.test), self._frame
        if test.truth is not None:
            return self._block(node.body if test.truth else node.orelse)
        self.events.needed |= test.origins
        variables, past, ends = frame.variables, self._past, []
        for arm in (node.body, node.orelse):
            frame.variables, self._past = dict(variables), replace(past)
            if self._block(arm):
                ends.append((frame.variables, self._past))
        if ends:
            frame.variables = reduce(_joined, (each[0] for each in ends))
            self._past = reduce(Past.join, (each[1] for each in ends))
        return bool(ends)

    def _range(self, node: ast.For) -> tuple[Value, bool]:
        """The loop's variable, and whether the loop is unrolled when it is compiled."""
        if not isinstance(node.iter, ast.Call):
            return computed([self._evaluate(node.iter)]), True
        bounds = [self._evaluate(each) for each in node.iter.args]
        self.events.needed |= computed(bounds).origins
        is_static = dotted(node.iter.func)[-1:] == ("static_range",)
        # Only a lower bound that has just been added up looks like the step at the end of a trip.
        if not is_static and (len(bounds) < 2 or bounds[0].is_static):
            self._past.tails = frozenset()
        return Value(element=Element.INTEGER, is_static=is_static), is_static

    def _tests(self, condition: ast.expr) -> list[frozenset[Origin]]:
        match condition:
            case ast.BoolOp():
                return [test for each in condition.values for test in self._tests(each)]
            case ast.BinOp(op=ast.BitAnd() | ast.BitOr()):
                return self._tests(condition.left) + self._tests(condition.right)
        return [self._evaluate(condition).origins]

    def _loop(self, node: ast.While | ast.For) -> None:
        frame, events, is_while = self._frame, self.events, isinstance(node, ast.While)
        is_unrolled = False
        if isinstance(node, ast.For):
            index, is_unrolled = self._range(node)
            self._assign(node.target, index)
        carried = {name: Origin() for name in _assigned(node) & frame.variables.keys()}
        for name, origin in carried.items():
            first = frame.variables[name]
            stays_static = is_unrolled and first.is_static
            frame.variables[name] = first._replace(
                origins=first.origins | {origin}, is_static=stays_static, constants=None
            )
        entering, before = dict(frame.variables), self._past
        accesses, exchanges = len(events.accesses), events.exchanges

        self._whiles += is_while
        self._past = replace(before)
        tests = self._tests(node.test) if isinstance(node, ast.While) else []
        events.needed.update(*tests)
        if not is_unrolled:
            self._past.tails = frozenset()
        self._block(node.body)
        self._whiles -= is_while

        for name, origin in carried.items():
            origin.inputs = frame.variables[name].origins
        frame.variables = _joined(entering, frame.variables)
        if not is_unrolled:
            for name in carried:  # A loop may not change the type of what it carries.
                frame.variables[name] = frame.variables[name]._replace(element=entering[name].element)
            if not is_while:
                self._past.compute("Add")
            inside, exchanged = events.accesses[accesses:], events.exchanges > exchanges
            latch = self._past.tails
            events.loops.append(
                Loop(self._places(node), before.tails, latch, inside, {*carried.values()}, tests, exchanged)
            )
            self._past = Past(frozenset[Tail](), self._past.open_write or before.open_write)

    # Expressions.

    def _evaluate(self, node: ast.expr | None) -> Value:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise UnreadableSource(f"it has more than {MAX_STEPS:,} expressions once its calls are inlined")
        match node:
            case None:
                return NONE
            case ast.Constant():
                return constant(node.value)
            case ast.Name() | ast.Attribute():
                return self._named(node)
            case ast.Call():
                return self._call(node)
            case ast.Tuple() | ast.List():
                return sequence(map(self._evaluate, node.elts))
            case ast.Subscript():
                return expressions.subscript(self._evaluate(node.value), node.slice)
            case ast.IfExp():
                test = self._evaluate(node.test)
                if test.truth is not None:
                    return self._evaluate(node.body if test.truth else node.orelse)
                self.events.needed |= test.origins
                return either(self._evaluate(node.body), self._evaluate(node.orelse))
        return self._operator(node)

    def _operator(self, node: ast.expr) -> Value:
        children = ast.iter_child_nodes(node)
        operands = [self._evaluate(each) for each in children if isinstance(each, ast.expr)]
        match node:
            case ast.BinOp():
                result = expressions.binary(node.op, *operands)
            case ast.Compare():
                result = expressions.compare(node.ops, operands)
            case ast.BoolOp():
                result = expressions.logical(node.op, operands)
            case ast.UnaryOp():
                result = expressions.unary(node.op, *operands)
            case _:
                result = computed(operands)
        if not result.is_static:
            self._past.compute(type(getattr(node, "op", node)).__name__)
        return result

    def _is_global(self, node: ast.expr) -> bool:
        parts = dotted(node)
        return bool(parts) and parts[0] not in self._frame.variables

    def _named(self, node: ast.Name | ast.Attribute) -> Value:
        if self._is_global(node):
            meanings = self._names.resolve(self._frame.function.module, dotted(node))
            constants = [each.value for each in meanings if isinstance(each, Constant)]
            if constants and len(constants) == len(meanings):
                return constant(*constants)
            return Value(
                is_static=True, names=tuple(each for each in meanings if not isinstance(each, Constant))
            )
        if isinstance(node, ast.Name):
            return self._frame.variables[node.id]
        owner = self._evaluate(node.value)
        if node.attr in ("dtype", "type", "shape"):
            return Value(is_static=True)
        return owner._replace(items=None)

    def _call(self, node: ast.Call) -> Value:
        callee, positional = node.func, []
        if isinstance(callee, ast.Attribute) and not self._is_global(callee):
            positional.append(self._evaluate(callee.value))  # A method of a tensor.
            targets: tuple[Function | Outside, ...] = (Outside((callee.attr,)),)
        else:
            targets = self._evaluate(callee).names
        for each in node.args:
            value = self._evaluate(each.value if isinstance(each, ast.Starred) else each)
            positional += value.items or [value] if isinstance(each, ast.Starred) else [value]
        keywords = {each.arg or "": self._evaluate(each.value) for each in node.keywords}
        spelled = (dotted(callee) or ("",))[-1]
        # A name that leads nowhere goes by its spelling, but for Python's own `min` and `max`.
        name = next((each.parts[-1] for each in targets if isinstance(each, Outside)), spelled)
        name = (
            f"{name}imum"
            if not targets and isinstance(callee, ast.Name) and name in _SCALAR_BUILTINS
            else name
        )
        call = language.Call(name, positional, keywords, self._places(node), self._whiles > 0)
        if functions := [each for each in targets if isinstance(each, Function)]:
            return reduce(either, [self._inline(function, call) for function in functions])
        return language.apply(call, self.events, self._past)

    def _inline(self, function: Function, call: language.Call) -> Value:
        if any(frame.function == function for frame in self._frames):
            return computed(call.operands)
        self.events.called.add(function.key)
        self._frames.append(frame := _Frame(function, call.places, {}))
        parameters = function.node.args
        names = [each.arg for each in parameters.args]
        defaults = [*zip(reversed(names), reversed(parameters.defaults), strict=False)]
        defaults += [
            (each.arg, value)
            for each, value in zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True)
            if value
        ]
        frame.variables = {name: self._evaluate(value) for name, value in defaults}
        frame.variables |= dict(zip(names, call.positional, strict=False)) | call.keywords
        if parameters.vararg:
            frame.variables[parameters.vararg.arg] = sequence(call.positional[len(names) :])
        result = self.body()
        self._frames.pop()
        return result
