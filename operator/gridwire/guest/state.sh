# shellcheck shell=sh disable=SC2034,SC2154
# The kit's files, its clock, and what it reports. The operator joins the parts into one script.
# Starting a program is costly under emulation, so the kit uses the shell's own commands where it can.

run=/run/gridwire
current=$run/current
private=$run/private
kept=/var/lib/gridwire
logs=/var/log/gridwire
newline='
'
export LC_ALL=C
umask 022

# A kit image's static busybox starts several times quicker than the programs that it stands in for.
quick=
[ ! -e /usr/lib/gridwire/bootstrap ] || quick=busybox

# Sets now (seconds since boot), uptime (the same with a fraction) and centiseconds.
tick() {
	read -r uptime _ </proc/uptime
	now=${uptime%.*}
	centiseconds=$((now * 100 + 1${uptime#*.} - 100))
}

say() {
	tick
	printf 'gridwire %s: %s\n' "$uptime" "$1"
}

# Sets value to the first line of a file, or to nothing.
recall() {
	value=
	[ ! -r "$1" ] || read -r value <"$1" || :
}

# The end of a file as the inside of a JSON string, with secrets masked: excerpt FILE BYTES LINES
excerpt() {
	tail -c 1048576 "$1" | tail -n "$3" | tr -d '\000' |
		awk -v limit="$2" -f "$current/excerpt.awk" "$private/masks" "$private"/current/file.*
}

# A rename, so that a reader finds the old text or the new, and never a mixture: publish FILE TEXT
publish() {
	printf '%s\n' "$2" >"$1.$$" && $quick mv -f "$1.$$" "$1"
}

# The same for a link to a directory. Not every busybox has mv -T: relink TARGET LINK
relink() {
	if [ -L "$2" ]; then
		$quick ln -s "$1" "$2-draft" && mv -fT "$2-draft" "$2"
	else
		$quick ln -s "$1" "$2"
	fi
}

report() {
	states=
	for reported in $roles; do
		recall "$run/roles/$reported"
		states="$states${states:+,}\"$reported\":\"${value:-INITIAL}\""
	done
	news="{\"ready\":$ready,\"revision\":\"$revision\",\"failed\":$failed,\"message\":\"$message\""
	news="$news,\"roles\":{$states}$metrics}"
	[ "$news" = "${published-}" ] || { publish "$run/status" "$news" && published=$news; }
}

# A failure stays on show while its step is tried again.
progress() {
	[ "$failed" = true ] || message=$1
	report
}

# fail WHAT [LOG]
fail() {
	{
		printf '%s' "$1"
		[ ! -s "${2-}" ] || printf ': '
	} >"$private/cause"
	failed=true
	message=$(excerpt "$private/cause" 600 4)
	[ ! -s "${2-}" ] || message=$message$(excerpt "$2" 1500 12)
	say "$message"
	report
	return 1
}

# Runs a command, and reports its output if it fails: must WHAT COMMAND...
must() {
	duty=$1
	shift
	"$@" >"$private/output" 2>&1 || fail "cannot $duty" "$private/output"
}

# Runs a command unless it has succeeded in this boot: once KEY COMMAND...
once() {
	[ ! -e "$run/done/$1" ] || return 0
	after_key "$@" && : >"$run/done/$1"
}

after_key() {
	shift
	"$@"
}

# Whether a file differs from when `applied` was last called for it.
differs() {
	recall "$run/done/applied.$1"
	if [ -n "$value" ] && $quick cmp -s "$value/$1" "$source/$1"; then
		applied "$1"
		return 1
	fi
	: >"$run/done/applied.$1"
}

applied() {
	echo "$source" >"$run/done/applied.$1"
}

# Sets value to the serial of a disk in /sys/block.
recall_serial() {
	recall "$1/serial"
	[ -n "$value" ] || [ ! -r "$1/device/vpd_pg80" ] || value=$(tail -c +5 "$1/device/vpd_pg80" | tr -d ' \000')
}

# Sets disk to the name in /sys/block of the disk with this serial.
find_disk() {
	for disk in /sys/block/[sv]d*; do
		recall_serial "$disk"
		disk=${disk##*/}
		[ "$value" != "$1" ] || return 0
	done
	return 1
}

# Mounts what the operator delivers under this name, on a disk or else through virtiofs.
mount_delivery() {
	if find_disk "$1"; then
		$quick mount -t iso9660 -o ro "/dev/$disk" "$2"
	else
		$quick mount -t virtiofs -o ro "$1" "$2"
	fi
}
