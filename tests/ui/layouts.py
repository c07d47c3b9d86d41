"""One manifest in the many ways that people write it, as a tree that knows whose each comment is."""

import itertools
import json
from dataclasses import dataclass, field


@dataclass
class Entry:
    value: object
    """A scalar, or a dict or list of entries."""
    comments: list = field(default_factory=list)

    @classmethod
    def of(cls, data):
        if isinstance(data, dict):
            return cls({key: cls.of(each) for key, each in data.items()})
        return cls([cls.of(each) for each in data] if isinstance(data, list) else data)

    @property
    def children(self):
        if isinstance(self.value, dict):
            return list(self.value.items())
        return list(enumerate(self.value)) if isinstance(self.value, list) else []

    @property
    def data(self):
        if isinstance(self.value, dict):
            return {key: each.data for key, each in self.children}
        return [each.data for each in self.value] if isinstance(self.value, list) else self.value

    def walk(self, path=()):
        yield path, self
        for key, each in self.children:
            yield from each.walk((*path, key))

    def at(self, path):
        return self.value[path[0]].at(path[1:]) if path else self


class Author:
    def __init__(self, random):
        self._random = random
        self._numbers = itertools.count()

    def write(self, root):
        choose = self._random.choice
        if choose([True, False, False, False]):
            separators = choose([None, (",", ":")])
            text = json.dumps(root.data, indent=choose([None, 2, 4, "\t"]), separators=separators)
        else:
            text = choose(["", "---\n", "# Zoë 🙂\n\n"]) + "\n".join(self._block(root, 0))
        endings = choose([["\n"], ["\r\n"], ["\n", "\n", "\r\n"]])
        return "".join(line + choose(endings) for line in text.split("\n")).removesuffix(choose(["", "\r\n"]))

    def _comment(self, entry, before):
        if self._random.random() < 0.7:
            return ""
        entry.comments.append(f"# note {next(self._numbers)}, {{é}}.")
        return before + entry.comments[-1]

    def _block(self, parent, column):
        choose, pad = self._random.choice, " " * column
        for key, entry in parent.children:
            is_item = isinstance(key, int)
            yield from choose([[], [], [], [""]])
            yield from filter(None, [self._comment(entry, pad)])
            head = pad + ("-" if is_item else f"{key}:")
            style = choose(["block", "block", "inline", "spread"])
            if entry.children and style == "block":
                is_flush = isinstance(entry.value, list) and not is_item and choose([True, False])
                inner = column + (0 if is_flush else choose([2, 2, 3, 4]))
                lines = list(self._block(entry, inner))
                if is_item and lines[0].strip()[:1] not in ("", "#"):
                    yield head + lines.pop(0)[len(head) :]
                else:
                    yield head + self._comment(entry, "   ")
                yield from lines
            elif entry.children and style == "spread":
                yield from self._spread(head, entry, pad + "  ")
            elif isinstance(entry.value, str) and style == "spread":
                yield f"{head} {choose('|>')}-{self._comment(entry, ' ')}"
                yield f"{pad}   {entry.value}"
            else:
                yield head + choose([" ", " ", "   "]) + self._inline(entry) + self._comment(entry, "  ")

    def _spread(self, head, parent, pad):
        opening, closing = "{}" if isinstance(parent.value, dict) else "[]"
        yield f"{head} {opening}"
        for key, entry in parent.children:
            comma = self._random.choice(["", ","]) if entry is parent.children[-1][1] else ","
            name = "" if isinstance(key, int) else f"{key}: "
            yield pad + name + self._inline(entry) + comma + self._comment(entry, " ")
        yield pad[self._random.choice([0, 2]) :] + closing

    def _inline(self, entry):
        gap = self._random.choice(["", " "])
        if isinstance(entry.value, dict):
            return (
                f"{{{gap}{', '.join(f'{key}: {self._inline(each)}' for key, each in entry.children)}{gap}}}"
            )
        if isinstance(entry.value, list):
            return f"[{gap}{', '.join(map(self._inline, entry.value))}{gap}]"
        quote = self._random.choice(["", "", "'", '"']) if isinstance(entry.value, str) else ""
        return f"{quote}{entry.value}{quote}"
