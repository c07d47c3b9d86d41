# Prints the last `limit` bytes of standard input as the inside of a JSON string.
# Each line of the first file is masked, and each long line of the others.

function hide(mask,    at, from, rest, i) {
	for (rest = text; (at = index(rest, mask)); rest = substr(rest, at + 1)) {
		from += at
		for (i = from; i < from + length(mask); i++) hidden[i]
	}
}

function byte(at) {
	return at > length(text) ? 0 : code[substr(text, at, 1)]
}

# The length of the UTF-8 sequence that begins here, or 0 if it is not one.
function sequence(at,    first, size, i) {
	first = byte(at)
	size = first < 194 || first > 244 ? 0 : first < 224 ? 2 : first < 240 ? 3 : 4
	for (i = 1; i < size; i++) if (byte(at + i) < 128 || byte(at + i) > 191 || (at + i) in hidden) return 0
	i = byte(at + 1)
	if (first == 224 && i < 160 || first == 237 && i > 159) return 0
	if (first == 240 && i < 144 || first == 244 && i > 143) return 0
	return size
}

BEGIN {
	for (i = 1; i < 256; i++) code[sprintf("%c", i)] = i
	while ((getline line <"/dev/stdin") > 0) text = text (lines++ ? "\n" : "") line
	sub(/\n+$/, "", text)
	# No secret is longer than this margin, so none is cut in two and then missed.
	if (length(text) > limit + 524288) text = substr(text, length(text) - limit - 524288)
	for (i = 1; i < ARGC; i++)
		while ((getline line <ARGV[i]) > 0) if (length(line) >= (i == 1 ? 1 : 12)) hide(line)
	for (at = length(text) > limit ? length(text) - limit + 1 : 1; at <= length(text); at += size) {
		size = 1
		c = byte(at)
		if (at in hidden) printf "%s", (at - 1) in hidden ? "" : "***"
		else if (c == 10) printf "\\n"
		else if (c == 9) printf "\\t"
		else if (c == 34 || c == 92) printf "\\%c", c
		else if (c < 32 || c == 127) printf " "
		else if (c < 128) printf "%c", c
		else if (sequence(at)) printf "%s", substr(text, at, size = sequence(at))
		else printf "?"
	}
}
