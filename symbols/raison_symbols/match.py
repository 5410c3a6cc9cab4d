"""Which symbol of one version is which symbol of the next."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from raison_symbols import similarity
from raison_symbols.kinds import Kind, compare
from raison_symbols.model import Outline, Run, Symbol


@dataclass
class Matching:
    old_of: dict[Symbol, Symbol] = field(default_factory=dict)
    """For each new symbol that has one, its old self."""
    appeared: list[Symbol] = field(default_factory=list)
    vanished: list[Symbol] = field(default_factory=list)
    owners: dict[str, str] = field(default_factory=dict)
    """The old name of each owner that was renamed."""

    @cached_property
    def losses(self) -> list[tuple[Symbol, Symbol | None, set[Run]]]:
        """The old functions whose text did not stay as it was, each with what became of it and what it gave up."""
        edited = [(old, new) for new, old in self.old_of.items() if old.code.text != new.code.text]
        return [
            (old, new, old.code.runs() - new.code.runs() if new else old.code.runs())
            for old, new in (*edited, *((old, None) for old in self.vanished))
            if old.code.callable
        ]

    def kinds(self, new: Symbol) -> Kind:
        before, after = self.old_of[new].code, new.code
        kinds = compare(before, after)
        if before.owner != after.owner:
            kinds |= Kind.MOVE
        return kinds


def match(old: Outline, new: Outline) -> Matching:
    """Pair by name first, and only then by likeness."""
    result = Matching()
    # Most symbols are just as they were.
    unchanged = {(symbol.key, symbol.code.text): symbol for symbol in old.symbols}
    for symbol in new.symbols:
        if same := unchanged.pop((symbol.key, symbol.code.text), None):
            result.old_of[symbol] = same
        else:
            result.appeared.append(symbol)
    result.vanished = list(unchanged.values())
    _pair_namesakes(result)
    if result.vanished:
        _release_reused_names(result)
    # Owners go first: once a renamed class is known, its members are namesakes again.
    for wanted in (lambda symbol: bool(symbol.code.members), lambda symbol: True):
        if not (result.appeared and result.vanished):
            break
        pairs = similarity.continuations(list(filter(wanted, result.appeared)), result.vanished, old.symbols)
        _take(result, pairs)
        result.owners.update((after.code.qualified_name, before.code.qualified_name) for after, before in pairs)
        _pair_namesakes(result)
    if result.appeared:
        _share_splits(result)
    return result


def _release_reused_names(result: Matching) -> None:
    """When `run` becomes `execute` and the old `execute` gets another name, the namesakes are strangers."""
    strangers = [
        new
        for new, old in result.old_of.items()
        if new.code.callable and old.code.text != new.code.text and similarity.likeness(old.code, new.code) < 0.5
    ]
    for new, old in similarity.continuations(strangers, result.vanished, result.vanished):
        namesake = result.old_of[new]
        inlined = namesake.code.calls(old.code.name)
        if not inlined and similarity.body_likeness(old.code, new.code) >= 0.7:
            _take(result, [(new, old)])
            result.vanished.append(namesake)


def _share_splits(result: Matching) -> None:
    """A function may give way to overloads that call each other, none with its signature. All descend from it."""
    families = defaultdict(list)
    for new in result.old_of:
        families[new.code.qualified_name].append(new)
    for new in result.appeared:
        family = families.get(new.code.qualified_name, ())
        if new.code.callable and len(family) == 1:
            heir, old, name = family[0].code, result.old_of[family[0]], new.code.name
            reshaped = old.code.name != name or similarity.parameter_types(old.code) != similarity.parameter_types(heir)
            if reshaped and heir.callable and (heir.calls(name) or new.code.calls(name)):
                _take(result, [(new, old)])


def _take(result: Matching, pairs: Iterable[tuple[Symbol, Symbol]]) -> None:
    taken = dict(pairs)
    result.old_of.update(taken)
    gone = set(taken.values())
    result.appeared = [symbol for symbol in result.appeared if symbol not in taken]
    result.vanished = [symbol for symbol in result.vanished if symbol not in gone]


def _pair_namesakes(result: Matching) -> None:
    groups: dict[tuple[str, str], tuple[list[Symbol], list[Symbol]]] = defaultdict(lambda: ([], []))
    for symbol in result.vanished:
        groups[symbol.code.owner, symbol.code.name][0].append(symbol)
    for symbol in result.appeared:
        owner, name = symbol.code.owner, symbol.code.name
        if result.owners:
            old_owner = _old_owner(owner, result.owners)
            # A constructor is renamed with its class.
            name = old_owner.rpartition(".")[2] if name == owner.rpartition(".")[2] else name
            owner = old_owner
        groups[owner, name][1].append(symbol)
    pairs: list[tuple[Symbol, Symbol]] = []
    for olds, news in groups.values():
        if len(olds) == len(news) == 1:
            pairs.append((news[0], olds[0]))
        elif olds and news:
            pairs += _pair_overloads(olds, news)
    _take(result, [(new, old) for new, old in pairs if not similarity.gives_way_to_alias(old.code, new.code)])


def _old_owner(owner: str, renamed: dict[str, str]) -> str:
    if not owner or owner in renamed:
        return renamed.get(owner, owner)
    outer, dot, inner = owner.rpartition(".")
    return _old_owner(outer, renamed) + dot + inner


_IDENTITIES: tuple[Callable[[Symbol], Hashable], ...] = (
    lambda symbol: symbol.code.text,
    lambda symbol: tuple(symbol.code.head),
    lambda symbol: (symbol.code.kind, *symbol.code.parameters),
    lambda symbol: (symbol.code.kind, *similarity.parameter_types(symbol.code)),
)


def _pair_overloads(olds: Sequence[Symbol], news: Sequence[Symbol]) -> list[tuple[Symbol, Symbol]]:
    """Overloads, accessors and conditional twins: the strictest identity that two share decides."""
    pairs: list[tuple[Symbol, Symbol]] = []
    for identity in (*_IDENTITIES, None):
        groups: dict[Hashable, tuple[list[Symbol], list[Symbol]]] = defaultdict(lambda: ([], []))
        for side, symbols in enumerate((olds, news)):
            for symbol in symbols:
                groups[identity(symbol) if identity else None][side].append(symbol)
        for before, after in groups.values():
            if identity is _IDENTITIES[0] or len(before) == len(after) == 1:
                pairs += zip(after, before, strict=False)
            else:
                pairs += similarity.closest_pairs(after, before, floor=0.0 if identity else similarity.OVERLOAD_FLOOR)
        taken = {symbol for pair in pairs for symbol in pair}
        olds, news = [s for s in olds if s not in taken], [s for s in news if s not in taken]
        if not (olds and news):
            break
    return pairs
