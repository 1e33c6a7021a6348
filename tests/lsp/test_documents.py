"""Which buffers hold unsaved work."""

from fanlane.lsp.documents import Documents, unsaved


async def test_opening_and_closing_a_link_to_a_file_forgets_none_of_its_edits(tmp_path):
    file, link, documents = tmp_path / "file", tmp_path / "link", Documents()
    file.write_text("saved\n")
    link.symlink_to(file)
    await documents.update(file.as_uri(), 1, "typed\n")
    await documents.update(link.as_uri(), 1, "saved\n")
    assert unsaved(documents.by_path) == {file: b"typed\n"}
    documents.close(link.as_uri())
    assert unsaved(documents.by_path) == {file: b"typed\n"}


async def test_an_edit_with_no_ascii_in_it_is_seen_in_a_file_of_another_encoding(tmp_path):
    file, documents = tmp_path / "file", Documents()
    file.write_bytes("да\n".encode("cp1251"))
    for version, (text, is_unsaved) in enumerate([("да\n", False), ("да\nнет\n", True), ("да\n", False)]):
        await documents.update(file.as_uri(), version, text)
        assert documents.by_path[file].is_unsaved == is_unsaved
