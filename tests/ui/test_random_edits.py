"""Random edits of files in every layout. The command line's reader judges what the text means."""

import re
from random import Random

import pytest
import yaml

from gridwire.model.yaml_text import load_documents
from tests.ui.layouts import Author, Entry
from tests.ui.samples import SHOP

EDITS_A_FILE = 6
VALUES = [3, True, "Market", "no", "a: b # c", "two\nlines", "it's", "", {"from": "x"}, ["a", "b"], {}]
DOCUMENT = load_documents(SHOP, "shop")[0]
DOCUMENT["spec"]["description"] = "Sells things"
DOCUMENT["spec"]["members"]["web"] |= {"standby": 0, "requires": ["store", "balancer"]}


def random_edit(random, spec, name):
    """Makes an edit in the tree, and returns the same one for the page."""
    path, entry = random.choice(list(spec.walk())[1:] or [((), spec)])
    parent, value = spec.at(path[:-1]), random.choice(VALUES)
    if not isinstance(entry.value, dict | list) and random.random() < 0.6:
        entry.value = Entry.of(value).value
        return "set", path, value
    if isinstance(entry.value, list) and random.random() < 0.6:
        entry.value.append(Entry.of(value))
        return "set", (*path, len(entry.value) - 1), value
    if isinstance(entry.value, dict) and (not path or random.random() < 0.6):
        deeper = random.choice([(), ("deeper",)])
        entry.value[name] = Entry.of({"deeper": value} if deeper else value)
        return "set", (*path, name, *deeper), value
    if isinstance(parent.value, dict) and random.random() < 0.3:
        parent.value = {name if key == path[-1] else key: each for key, each in parent.children}
        return "rename", path, name
    del parent.value[path[-1]]
    return "remove", path, len(path)


def lines_of(text, path):
    """The first and last line of the deepest entry on the path that is written."""
    node = first = yaml.compose(text, Loader=yaml.CSafeLoader)
    for key in ("spec", *path):
        if isinstance(node, yaml.MappingNode):
            pairs = {name.value: (name, value) for name, value in node.value}
        else:
            pairs = {index: (each, each) for index, each in enumerate(node.value)}
        if key not in pairs:
            break
        first, node = pairs[key]
    return first.start_mark.line, node.end_mark.line


def holds(outer, inner):
    characters = iter(outer)
    return all(each in characters for each in inner)


def check_bytes(before, after, verb, path, is_new):
    def bare(text):
        return re.sub(r" *(\{ *\}|\[ *\])", "", text)

    if is_new:
        assert holds(after, bare(before)), "an addition only adds"
    elif verb == "remove":
        assert holds(before, bare(after)), "a removal only removes"
    else:
        first, last = lines_of(before, path)
        lines = before.splitlines(keepends=True)
        assert after.startswith("".join(lines[:first]))
        assert after.endswith("".join(lines[(first if verb == "rename" else last) + 1 :]))
    if "\r\n" not in before:
        assert "\r" not in after
    elif not re.search(r"(?<!\r)\n", before):
        assert not re.search(r"(?<!\r)\n", after)


@pytest.mark.parametrize("batch", range(4))
def test_an_edit_leaves_all_other_bytes_and_comments_and_undo_restores_them(page_code, batch):
    for seed in range(batch * 25, (batch + 1) * 25):
        random, root = Random(seed), Entry.of(DOCUMENT)
        original = Author(random).write(root)
        assert load_documents(original, "text") == [DOCUMENT]
        edits, expected = [], []
        for number in range(EDITS_A_FILE):
            known = {path for path, _ in root.at(["spec"]).walk()}
            edits.append(random_edit(random, root.at(["spec"]), f"new{number}"))
            comments = {comment for _, entry in root.walk() for comment in entry.comments}
            expected.append((root.data, comments, edits[-1][1] not in known))

        texts, undone, redone = page_code("session", original, edits)
        befores = [original, *texts[:-1]]
        for before, after, edit, (data, comments, is_new) in zip(
            befores, texts, edits, expected, strict=True
        ):
            told = f"seed {seed}: {edit}\n{before}\n====\n{after}"
            assert load_documents(after, "text") == [data], told
            assert set(re.findall(r"# note \d+, \{é\}\.", after)) == comments, told
            check_bytes(before, after, edit[0], edit[1], is_new)
        assert (undone, redone) == (befores[::-1], texts)
