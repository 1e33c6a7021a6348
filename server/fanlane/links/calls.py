"""Links a call to the hunk that gives its function the parameters for it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from fanlane.links.files import File
from fanlane.links.graph import Link, oriented
from fanlane.links.language import SELF
from fanlane.links.lookup import Side
from fanlane.links.outline import Call, Signature


def calls(here: Side, there: Side, is_new: bool) -> Iterator[Link]:
    """Only functions that both sides have count: the others are linked by their names."""
    signatures = defaultdict[str, list[tuple[File, Signature]]](list)
    for file in here.files:
        for name, found in file.outline.signatures.items():
            signatures[name] += ((file, each) for each in found)
    before = {_shape(call) for file in there.files for call in file.outline.calls}
    for file in here.files:
        for call in file.outline.calls:
            if call.name not in signatures or not (users := file.hunks_in(call.start, call.end)):
                continue
            meant = [
                (home, each)
                for home, each in signatures[call.name]
                if home.language and file.language and home.language.family == file.language.family
            ]
            own = call.scope.owner if set(call.receiver[-1:]) <= SELF else call.receiver[-1]
            if narrowed := [(home, each) for home, each in meant if each.owner == own and (own or home is file)]:
                # A C prototype is in another file, and must change with its function.
                meant = [(home, each) for home, each in meant if each.owner == own] if _is_c(file) else narrowed
            elif _shape(call) in before:
                continue  # It is some other function of that name.
            for home, signature in meant:
                homes = {each for each, _ in meant} if _is_c(file) else {home}
                others = [
                    it
                    for each in homes
                    for it in each.twin.outline.signatures.get(call.name, ())
                    if it.owner == signature.owner
                ]
                if not others and signature.owner == call.name:  # A class without a constructor takes no arguments.
                    is_old = call.name in home.twin.outline.definitions
                    others = [signature._replace(least=0, most=0, names=frozenset())] * is_old
                if others and _fits(call, signature) and (names := _lacking(call, signature, others)):
                    for definer in home.hunks_in(signature.start, signature.end):
                        yield from (oriented(user, definer, name, is_new) for user in users for name in names)


def _is_c(file: File) -> bool:
    return file.language is not None and file.language.has_preprocessor


def _shape(call: Call) -> object:
    return call.name, call.given, call.keywords


def _fits(call: Call, signature: Signature) -> bool:
    return signature.least <= call.given <= signature.most


def _lacking(call: Call, signature: Signature, others: Sequence[Signature]) -> list[str]:
    """What the call relies on that the function's other version does not have."""
    keywords = sorted(name for name in call.keywords & signature.names if not any(name in it.names for it in others))
    return keywords or ([] if any(_fits(call, each) for each in others) else [call.name])
