"""Copy-on-write views where the provider has no overlays, and the generations of a build cache."""

import os

from fanlane.fs.create import make_with_parents
from fanlane.workspace.lane.writable_views import LARGEST_COPY, copy_on_write
from fanlane.workspace.outside.build_caches import add_generation, newest_generation, prune_generations
from fanlane_providers.api import Bind
from tests.support.user import tree


def filled(folder, **files):
    folder.mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def test_a_copy_leaves_the_same_layer_as_an_overlay_and_carries_on_from_it(tmp_path):
    lower, layer = filled(tmp_path / "lower", kept="1", edited="1", removed="1"), tmp_path / "layer"
    before = tree(lower)
    with copy_on_write(lower, lower, layer, overlay=False) as mount:
        (mount.source / "edited").write_text("22")
        (mount.source / "removed").unlink()
        filled(mount.source / "new", added="3")
        left = tree(mount.source)
    assert sorted(tree(layer / "files")) == ["edited", "new", "new/added", "removed"]
    with copy_on_write(lower, lower, layer, overlay=False) as mount:
        assert tree(mount.source) == left
    assert (layer / "files/removed").is_char_device()
    assert tree(lower) == before


def test_a_folder_too_large_to_copy_is_read_only_or_else_starts_empty(tmp_path):
    lower, layer = filled(tmp_path / "lower", large=""), tmp_path / "layer"
    os.truncate(lower / "large", LARGEST_COPY + 1)
    with copy_on_write(lower, lower, layer, overlay=False, works_read_only=True) as mount:
        assert mount == Bind(lower, lower)
    with copy_on_write(lower, lower, layer, overlay=False) as mount:
        assert mount.writable and not tree(mount.source)


def test_a_generation_stays_as_it_is_for_as_long_as_it_is_in_use(tmp_path):
    cache = tmp_path / "cache"
    with newest_generation(cache) as none:
        add_generation(cache, none, filled(tmp_path / "one", kept="1", edited="1"))
    with newest_generation(cache) as first:
        before = tree(first)
        add_generation(cache, first, filled(tmp_path / "two", edited="2"))
        prune_generations(cache)
        assert tree(first) == before
    prune_generations(cache)
    with newest_generation(cache) as second:
        assert list(cache.iterdir()) == [second]
        assert tree(second) == {"kept": (False, b"1"), "edited": (False, b"2")}


def test_an_edit_deeper_than_python_recurses_is_recorded_from_a_copy(site):
    lower, layer, deep = site.user / "lower", site.user / "layer", "d/" * 1100
    make_with_parents(lower / deep)
    (lower / deep / "f").write_text("old")
    with copy_on_write(lower, lower, layer, overlay=False) as mount:
        (mount.source / deep / "f").write_text("edited")
    assert (layer / "files" / deep / "f").read_text() == "edited"
