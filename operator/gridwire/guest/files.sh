# shellcheck shell=sh disable=SC2034,SC2154,SC2086
# Writes the class's files and patches those with markup.
# The first pass puts off what an install hook may yet provide: an owner, or a file to patch.

# write_file SOURCE PATH MODE OWNER
write_file() {
	mode=${3:-644} secret=
	case $1 in private/*) mode=${3:-600} secret=secret ;; esac
	[ -d "${2%/*}/" ] || must "write $2" $quick mkdir -p "${2%/*}" || return
	[ ! -d "$2" ] || fail "cannot write $2: it is a directory" || return
	draft=${2%/*}/.gridwire-draft
	must "write $2" install -m "$mode" "$run/$1" "$draft" &&
		set_owner "$draft" "$4" "$2" && must "write $2" put_in_place "$draft" "$2" "$secret"
}

# Deleted blocks would reach a copy of the disk, so a secret's are overwritten: put_in_place DRAFT PATH [secret]
put_in_place() {
	if [ -z "$3" ] || [ ! -f "$2" ] || [ -L "$2" ]; then
		$quick mv -f "$1" "$2"
	elif $quick cmp -s "$1" "$2"; then
		# A service may have it open.
		chown --reference "$1" "$2" && chmod --reference "$1" "$2" && erase "$1"
	else
		{ $quick mv -f "$1" "$2" && shred -n 0 -z - >&3; } 3<>"$2"
	fi
}

# is_listed LINE LINES
is_listed() {
	case $newline$2$newline in *"$newline$1$newline"*) ;; *) return 1 ;; esac
}

erase() {
	[ ! -f "$1" ] || [ -L "$1" ] || shred -n 0 -z -u -- "$1"
}

note_secret_file() {
	case $1 in private/*) secret_files=$secret_files${secret_files:+$newline}$2 ;; esac
}

# Erases each secret file that the kit has written but for these, which the boot volume then remembers.
keep_secret_files() {
	remembered=
	[ ! -e "$kept/secret-files" ] || while IFS= read -r path; do
		remembered=$remembered${remembered:+$newline}$path
		is_listed "$path" "$1" || erase "$path"
	done <"$kept/secret-files"
	[ "$remembered" = "$1" ] || { publish "$kept/secret-files" "$1" && $quick sync; }
}

# Every boot writes them again, so a disk at rest, and an image made from it, need hold none.
withdraw_secrets() {
	[ -e "$run/done/filed" ] || return 0
	keep_secret_files ''
	# In a cloud image, a unit may start before the kit and would find an empty password.
	[ "$kind" != kit ] || [ -z "$has_secrets" ] || each_file blank_secrets
}

blank_secrets() {
	[ "$1" = markup ] && [ -f "$2" ] && [ -w "$2" ] || return 0
	awk -v "names=$markup_properties" -v blank=1 -f "$current/markup.awk" <"$2" >"$private/patched"
	[ $? != 30 ] || replace_file "$(readlink -f "$2")" '' secret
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
	mode=$2 secret=
	[ "$outcome" -lt 20 ] || mode=${2:-600} secret=secret
	if [ $((outcome % 20)) = 10 ]; then
		must "patch $1" replace_file "$(readlink -f "$1")" "$mode" "$secret" || return
	elif [ -n "$mode" ] && [ -w "$1" ]; then
		must "patch $1" $quick chmod "$mode" "$1" || return
	fi
	set_owner "$1" "$3" "$1"
}

# replace_file PATH MODE [secret]
replace_file() {
	draft=${1%/*}/.gridwire-draft
	cp -p --attributes-only "$1" "$draft" && { [ -z "$2" ] || chmod "$2" "$draft"; } &&
		cat "$private/patched" >"$draft" && sync "$draft" && put_in_place "$draft" "$1" "$3"
}

apply_file() {
	if [ "$1" = markup ]; then patch_file "$2" "$3" "$4"; else write_file "$@"; fi
}

# apply_files [strict]
apply_files() {
	strict=${1-} put_off='' secret_files=''
	each_file note_secret_file
	keep_secret_files "$secret_files"
	: >"$run/done/filed"
	each_file apply_file
}
