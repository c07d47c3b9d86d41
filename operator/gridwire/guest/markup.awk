# Applies $$prop: and $$propN: markup to standard input. `names` lists NAME:VARIABLE[:secret].
# The comment is rewritten to hold the new value, with an anchor where the value alone would match too
# early, so the file itself always says where its values are.
# With `blank` set, each secret value is written as empty, and the others stay.
# Exit status: 10 if the text changed, plus 20 if it holds a secret; 1 for a fault.

function fault(problem) {
	printf "line %d: %s\n", number, problem >"/dev/stderr"
	exit 1
}

# Writes as \xHH whatever could end the markup or the comment around it.
function encode(text,    i, c, out) {
	if (text ~ /^[A-Za-z0-9_.\/-]+$/ && text !~ /--/) return text
	for (i = 1; i <= length(text); i++) {
		c = substr(text, i, 1)
		out = out ((c in escaped) && (c != "-" || substr(text, i + 1, 1) == "-") ? escaped[c] : c)
	}
	return "\"" out "\""
}

function decode(text,    out, code) {
	while (match(text, /\\x[0-9a-f][0-9a-f]/)) {
		code = substr(text, RSTART, 4)
		out = out substr(text, 1, RSTART - 1) (code in plain ? plain[code] : code)
		text = substr(text, RSTART + 4)
	}
	return out text
}

# Returns the patched target, and leaves the new pairs and what followed them in `comment`.
function patch(target, pairs,    out, old, name, at, gap, new, written) {
	comment = ""
	do {
		if (!match(pairs, /^[ \t]*("[^"]*"|[^ \t:,"]*):(-|[A-Za-z_][A-Za-z0-9_]*)/))
			fault("expected TEXT:PROPERTY in the markup")
		written = substr(pairs, 1, RLENGTH)
		pairs = substr(pairs, RLENGTH + 1)
		match(written, /:[^:]*$/)
		name = substr(written, RSTART + 1)
		old = substr(written, 1, RSTART - 1)
		sub(/^[ \t]+/, "", old)
		if (old ~ /^"/) old = decode(substr(old, 2, length(old) - 2))
		at = old == "" ? 1 : index(target, old)
		if (!at) fault("the text that the markup gives for " name " is not there")
		gap = substr(target, 1, at - 1)
		target = substr(target, at + length(old))
		new = old
		if (name != "-") {
			if (!(name in variable)) fault("there is no property " name " with a value")
			new = !blank ? ENVIRON[variable[name]] "" : name in secret ? "" : old
			if (new ~ /[\n\r]/) fault("the value of " name " has a line break")
			if (name in secret) has_secret = 1
		}
		if (new != old) {
			written = " " encode(new) ":" name
			if ((new == "" ? 1 : index(gap new, new)) != at) written = " " encode(gap) ":-," written
		}
		out = out gap new
		comment = comment written
	} while (sub(/^[ \t]*,/, "", pairs) && (comment = comment ","))
	comment = comment pairs
	return out target
}

BEGIN {
	split("\" \\ $ * > -", specials, " ")
	split("22 5c 24 2a 3e 2d", codes, " ")
	for (i in specials) plain[escaped[specials[i]] = "\\x" codes[i]] = specials[i]
	for (i = split(names, entries, " "); i; i--) {
		if (split(entries[i], parts, ":") == 3) secret[parts[1]]
		variable[parts[1]] = parts[2]
	}
	# Reading by lines would lose whether the last one ends.
	RS = "\r"
	while ((getline piece) > 0) text = text (pieces++ ? RS : "") piece
	count = split(text, lines, "\n")
	for (number = 1; number <= count; number++) {
		line = lines[number]
		# The last marker counts, since a value before it may look like one.
		if (!match(line, /.*\$\$propN?:/)) continue
		head = substr(line, 1, RLENGTH)
		pairs = substr(line, RLENGTH + 1)
		if (head ~ /N:$/) {
			if (number == count) fault("no line follows the markup")
			patched = patch(lines[number + 1], pairs)
			changed += patched != lines[number + 1] "" || head comment != line
			lines[number] = head comment
			lines[++number] = patched
		} else {
			patched = patch(substr(head, 1, length(head) - 7), pairs)
			lines[number] = patched "$$prop:" comment
			changed += lines[number] != line
		}
	}
	for (number = 1; number <= count; number++) printf "%s%s", lines[number], number < count ? "\n" : ""
	exit (changed ? 10 : 0) + (has_secret ? 20 : 0)
}
