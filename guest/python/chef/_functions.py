"""A symbolic test of one function, whose inputs come from its type hints."""

import builtins
import inspect
import sys
import typing
from importlib import import_module
from types import SimpleNamespace
from typing import Any, NoReturn

from chef import _backend, _lazy
from chef._hints import Bounds, Draws, HintError, Maker, Makers, hints_of
from chef._test import SymbolicTest


def refuse(problem: str) -> NoReturn:
    _backend.current.fail(problem)


def resolve(reference: str) -> Any:
    module, colon, name = reference.partition(":")
    if not colon:
        refuse(f"write the function {reference!r} as MODULE:FUNC")
    try:
        found: object = import_module(module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        refuse(
            f"{reference}: there is no module `{error.name}`; "
            "add its folder with --path, or its environment with --venv"
        )
    for part in name.split("."):
        if not hasattr(found, part):
            from difflib import get_close_matches

            advice = "".join(
                f"; did you mean `{it}`?" for it in get_close_matches(part, dir(found), 1)
            )
            refuse(f"{reference}: `{getattr(found, '__name__', found)}` has no `{part}`{advice}")
        found = getattr(found, part)
    return found


class Subject:
    """A function under test."""

    def __init__(self, reference: str) -> None:
        self.reference, self.function = reference, resolve(reference)
        if not callable(self.function):
            refuse(f"{reference} is a {type(self.function).__name__}, not a function")
        self.is_async = inspect.iscoroutinefunction(self.function)
        _lazy.prepare(self.function)
        try:
            self.parameters = list(inspect.signature(self.function).parameters.values())
        except (TypeError, ValueError):
            self.parameters = None  # As for many a function in C.

    parameters: list[inspect.Parameter] | None

    def call(self, args: list[Any], kwargs: dict[str, Any], items: list[object]) -> object:
        """What it yields joins `items`."""
        return _lazy.outcome_of(self.function(*args, **kwargs), items)

    def owner(self) -> type | None:
        """The class of which it is a plain method."""
        path, dot, name = self.reference.rpartition(".")
        owner = resolve(path) if dot and ":" in path else None
        is_method = isinstance(owner, type) and inspect.isfunction(
            inspect.getattr_static(owner, name, None)
        )
        return owner if is_method else None

    def is_hinted(self) -> bool:
        return any(each.annotation is not each.empty for each in self.parameters or ())

    def hint_of(self, parameter: inspect.Parameter) -> object:
        """Each on its own: a hint that only a type checker can see must not spoil the rest."""
        if parameter.annotation is parameter.empty:
            if self.parameters and parameter is self.parameters[0] and (owner := self.owner()):
                return owner
            raise HintError("it has no type hint")
        function = inspect.unwrap(self.function)
        module = sys.modules.get(getattr(function, "__module__", None) or "")
        names = getattr(function, "__globals__", None) or vars(module or builtins)
        holder = SimpleNamespace(
            __annotations__={"hint": parameter.annotation},
            __globals__=names,
            __qualname__=self.reference,
        )
        return hints_of(holder)["hint"]


class FunctionTest(SymbolicTest):
    """Calls `function` on every input that its type hints allow, from small to large."""

    function: str
    """As `MODULE:FUNC`."""

    hints: str | None = None
    """Those of its first parameters, in place of its own, such as `"str, list[int]"`."""

    max_size = 32
    """Of each str and bytes."""

    max_items = 4
    """Of each list, tuple, set and dict."""

    max_depth = 3
    """How often a class may be nested in itself."""

    int_bits = 64
    ascii = False

    def setUp(self) -> None:
        self._subject = Subject(self._reference("function"))
        self._plan(self._subject)

    def runTest(self) -> None:
        self.call(*self.arguments())

    def arguments(self) -> tuple[list[Any], dict[str, Any]]:
        """Asks for the inputs, and builds the positional and the keyword arguments from them."""
        return self._build(self._begin())

    def call(self, args: list[Any], kwargs: dict[str, Any]) -> object:
        """The function's result. A coroutine is awaited, and an iterator gives a list."""
        return self._subject.call(args, kwargs, [])

    def source_of_call(
        self, args: list[Any], kwargs: dict[str, Any], imports: set[str]
    ) -> str | None:
        """An expression that does what `call` does. The modules that it needs join `imports`."""
        from chef._literals import source_of

        try:
            words = [source_of(value, imports) for value in args]
            words += [f"{name}={source_of(value, imports)}" for name, value in kwargs.items()]
        except ValueError:
            return None
        imports.add(self.function.partition(":")[0])
        source = f"{self.function.replace(':', '.')}({', '.join(words)})"
        if self._subject.is_async:
            imports.add("asyncio")
            return f"asyncio.run({source})"
        if inspect.isgeneratorfunction(self._subject.function):
            imports.add("itertools")
            return f"list(itertools.islice({source}, {_lazy.MOST_YIELDS}))"
        inner = inspect.unwrap(self._subject.function)
        is_put_off = inspect.isasyncgenfunction(inner) or inspect.isgeneratorfunction(inner)
        return None if is_put_off else source

    @classmethod
    def _narrower_part(cls) -> dict[str, object]:
        """Most faults need only ASCII, which is much the quicker to search."""
        if cls.ascii or not cls.setUp.__module__.startswith(f"{__package__}."):
            return {}
        driver, _backend.current = _backend.current, _backend.Backend()
        try:
            test = cls()
            test.setUp()
        except BaseException:
            return {}  # The real set-up reports it.
        finally:
            _backend.current = driver
        return {"ascii": True} if test._makers.has_text else {}

    def _reference(self, attribute: str) -> str:
        if not isinstance(reference := getattr(self, attribute, None), str):
            refuse(f'{type(self).__name__} needs `{attribute} = "MODULE:FUNC"`')
        return reference

    def _begin(self) -> Draws:
        for problem in self._makers.left_out:
            self.log(f"note: {problem}, so it keeps its default")
        return Draws()

    def _build(self, draws: Draws) -> tuple[list[Any], dict[str, Any]]:
        args = [maker(draws, name) for name, maker in self._positional]
        args += [item for name, maker in self._rest for item in maker(draws, name)]
        return args, {name: maker(draws, name) for name, maker in self._keywords}

    def _plan(self, subject: Subject) -> None:
        self._positional: list[tuple[str, Maker]] = []
        self._rest: list[tuple[str, Maker]] = []
        self._keywords: list[tuple[str, Maker]] = []
        makers = self._makers = Makers(self._bounds())
        if self.hints is not None:
            self._plan_given_hints(subject, makers, self.hints)
        elif subject.parameters is None:
            refuse(f"{subject.reference} has no signature; give its types, as in `--hints str`")
        else:
            self._plan_own_hints(subject, makers, subject.parameters)
        if not (self._positional or self._rest or self._keywords):
            refuse(f"{subject.reference} has no parameter with a type hint; give one with --hints")

    def _bounds(self) -> Bounds:
        for name, least in (("max_size", 0), ("max_items", 0), ("max_depth", 1), ("int_bits", 1)):
            if not isinstance(value := getattr(self, name), int) or value < least:
                refuse(f"{type(self).__name__}.{name} must be an int of at least {least}")
        return Bounds(self.max_size, self.max_items, self.max_depth, self.int_bits, self.ascii)

    def _plan_given_hints(self, subject: Subject, makers: Makers, text: str) -> None:
        module = sys.modules[subject.reference.partition(":")[0]]
        by_position = [each for each in subject.parameters or () if each.kind < each.VAR_POSITIONAL]
        try:
            for index, hint in enumerate(eval(f"[{text}]", vars(typing) | vars(module))):
                name = by_position[index].name if index < len(by_position) else f"arg{index}"
                self._positional.append((name, makers.of(hint)))
            if subject.parameters is not None:
                inspect.Signature(subject.parameters).bind(*self._positional)
        except Exception as error:
            refuse(f"the hints `{text}` do not fit {subject.reference}: {error}")

    def _plan_own_hints(
        self, subject: Subject, makers: Makers, parameters: list[inspect.Parameter]
    ) -> None:
        has_gap = False
        for each in parameters:
            if each.kind is each.VAR_KEYWORD:
                continue
            is_rest = each.kind is each.VAR_POSITIONAL
            try:
                hint: Any = subject.hint_of(each)
                maker = makers.of(list[hint] if is_rest else hint)
                if has_gap and (is_rest or each.kind is each.POSITIONAL_ONLY):
                    raise HintError("one before it is left out")
            except HintError as error:
                problem = f"parameter `{each.name}` of {subject.reference}: {error}"
                if each.default is each.empty and not is_rest:
                    refuse(f"{problem}; give other types with --hints, or write a script")
                if each.annotation is not each.empty:
                    makers.left_out[problem] = None
                has_gap = True
                continue
            by_name = has_gap or each.kind is each.KEYWORD_ONLY
            group = self._rest if is_rest else self._keywords if by_name else self._positional
            group.append((each.name, maker))
