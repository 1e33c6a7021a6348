"""Programs on the PATH that no lane could run as they are: Windows's in WSL, and Snap's launchers."""

from functools import partial

import pytest

from fanlane.agents.locate import find_program, search_folders
from fanlane.workspace.outside.toolchains import find_toolchains
from fanlane_providers import host_checks


def program(path, text="#!/bin/sh\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("mount", ["9p rw,aname=drvfs;path=C:\\", "ext4 rw"])
def test_a_windows_program_never_wins_in_wsl(tmp_path, monkeypatch, mount):
    windows, linux = program(tmp_path / "c/npm/claude"), program(tmp_path / "home/.local/bin/claude")
    program(tmp_path / "proc/mounts", f"C:\\134 {tmp_path}/c {mount} 0 0\n")
    monkeypatch.setattr(host_checks, "windows_drives", partial(host_checks.windows_drives, tmp_path))
    environ, is_wsl = {"HOME": str(tmp_path / "home"), "PATH": f"/usr/bin:{windows.parent}/"}, "drvfs" in mount
    assert find_program("claude", search_folders(environ, tmp_path)) == str(linux if is_wsl else windows)
    assert (str(windows.parent) in find_toolchains(environ, tmp_path / "project").path) != is_wsl


def test_a_classic_snap_runs_in_a_lane_without_snapd(site, monkeypatch):
    snaps = site.project().folder / "snap"
    base = program(snaps / "core22/9/lib/loader", '#!/bin/sh\necho "node, on its base"\n')
    for name, confinement in (("node", "classic"), ("player", "strict")):
        program(snaps / f"{name}/7/bin/{name}", f"#!/bin/sh\nexec {snaps}/core22/current/lib/{base.name}\n")
        program(snaps / f"{name}/7/meta/snap.yaml", f"name: {name}\nbase: core22\nconfinement: {confinement}\n")
        program(snaps / f"bin/{name}", "#!/bin/sh\necho no snapd; exit 1\n")
        (snaps / f"{name}/current").symlink_to("7")
    (snaps / "core22/current").symlink_to("9")
    monkeypatch.setenv("PATH", f"{snaps}/bin:/usr/bin:/bin")
    assert site.lane().run(f"node; test ! -e {snaps}/player") == "node, on its base\n"
    assert find_program("node", search_folders({"PATH": f"{snaps}/bin"}, snaps)) == f"{snaps}/node/current/bin/node"
