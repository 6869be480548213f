import pytest

from carrycheck import files
from carrycheck.files import Content


def test_files_are_replaced_all_or_none(tmp_path):
    kept, gone, folder = (tmp_path / name for name in ("kept", "gone", "folder"))
    for file in (kept, gone):
        file.write_text("old")
    folder.mkdir()
    changes = {kept: Content(b"new"), gone: None, tmp_path / "a/b": Content(b"new", is_executable=True)}
    with pytest.raises(OSError):
        files.replace_all(changes | {folder: Content(b"")})
    assert (sorted(tmp_path.rglob("*")), kept.read_text()) == ([folder, gone, kept], "old")
    files.replace_all(changes)
    assert (sorted(each.name for each in tmp_path.rglob("*")), kept.read_text()) == (
        ["a", "b", "folder", "kept"],
        "new",
    )
    assert (tmp_path / "a/b").stat().st_mode & 0o100
