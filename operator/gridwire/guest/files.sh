# shellcheck shell=sh disable=SC2034,SC2154,SC2086
# Writes the class's files and patches those with markup.
# The first pass puts off what an install hook may yet provide: an owner, or a file to patch.

# write_file SOURCE PATH MODE OWNER
write_file() {
	mode=${3:-644}
	case $1 in private/*) mode=${3:-600} ;; esac
	[ -d "${2%/*}/" ] || must "write $2" $quick mkdir -p "${2%/*}" || return
	[ ! -d "$2" ] || fail "cannot write $2: it is a directory" || return
	draft=${2%/*}/.gridwire-draft
	must "write $2" install -m "$mode" "$run/$1" "$draft" &&
		set_owner "$draft" "$4" "$2" && must "write $2" $quick mv -f "$draft" "$2"
}

# set_owner FILE OWNER NAME
set_owner() {
	[ -n "$2" ] || return 0
	if [ -n "$strict" ]; then
		must "give $3 to $2" chown "$2" "$1"
	else
		$quick chown "$2" "$1" 2>/dev/null || put_off=yes
	fi
}

# The file may be on a data volume, so it is replaced whole or not at all: patch_file PATH MODE OWNER
patch_file() {
	if [ ! -f "$1" ]; then
		put_off=yes
		[ -z "$strict" ] || fail "cannot patch $1: no such file"
		return
	fi
	(with_properties env LC_ALL=C awk -v "names=$markup_properties" -f "$current/markup.awk") \
		<"$1" >"$private/patched" 2>"$private/output"
	outcome=$?
	case $outcome in 0 | 10 | 20 | 30) ;; *) fail "cannot patch $1" "$private/output" || return ;; esac
	mode=$2
	[ "$outcome" -lt 20 ] || mode=${2:-600}
	if [ $((outcome % 20)) = 10 ]; then
		must "patch $1" replace_file "$(readlink -f "$1")" "$mode" || return
	elif [ -n "$mode" ] && [ -w "$1" ]; then
		must "patch $1" $quick chmod "$mode" "$1" || return
	fi
	set_owner "$1" "$3" "$1"
}

replace_file() {
	draft=${1%/*}/.gridwire-draft
	cp -p "$1" "$draft" && { [ -z "$2" ] || chmod "$2" "$draft"; } &&
		cat "$private/patched" >"$draft" && sync "$draft" && mv -f "$draft" "$1"
}

apply_file() {
	if [ "$1" = markup ]; then patch_file "$2" "$3" "$4"; else write_file "$@"; fi
}

# apply_files [strict]
apply_files() {
	strict=${1-} put_off=
	each_file apply_file
}
