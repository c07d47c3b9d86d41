# shellcheck shell=sh disable=SC2034,SC2154
# Live delivery. The kit works from its own copy, so a change never arrives in the middle of a step.

# The kubelet swaps the link ..data, so one revision is whatever lies behind it: copy_delivery FROM TO
copy_delivery() (
	cd "$1" && { [ ! -e ..data ] || cd -P ..data; } && $quick mkdir -p "$2" && $quick cp -L ./* "$2"
)

# Fails unless the ConfigMap and the Secret stood at one revision all through the copy.
take_copy() {
	recall "$run/config/revision"
	offered=$value
	[ -n "$offered" ] || return
	if [ -n "$has_secrets" ]; then
		recall "$private/secret/revision"
		[ "$value" = "$offered" ] || return
	fi
	copy=copy.$((generation + 1))
	if copy_delivery "$run/config" "$run/$copy" && is_offered "$run/$copy" && is_offered "$run/config" &&
		{ [ -z "$has_secrets" ] || copy_secret; }; then
		generation=$((generation + 1))
		use_configuration "$run/$copy" "$private/$copy"
	else
		rm -rf "${run:?}/$copy" "${private:?}/$copy"
		return 1
	fi
}

copy_secret() {
	copy_delivery "$private/secret" "$private/$copy" && is_offered "$private/$copy" && is_offered "$private/secret"
}

is_offered() {
	recall "$1/revision"
	[ "$value" = "$offered" ]
}

# The new revision's own kit takes over, since only that is sure to understand its plan.
follow_changes() {
	recall "$run/config/revision"
	[ "$value" != "$wanted" ] || return 0
	take_copy || return 0
	say "applying revision $offered"
	exec sh "$current/kit" resume "$generation" "$revision" "$ready" "$roles" "$metrics"
}

# A role that a change has removed is stopped by the hook that it had.
retire_roles() {
	for role in $1; do
		case " $roles " in *" $role "*) continue ;; esac
		current=$run/copy.$((generation - 1))
		[ ! -e "$run/done/begun.$role" ] || stop_service "$role" 60
		current=$run/current
		rm -f "$run"/done/*".$role" "$run/roles/$role"
	done
	rm -rf "$run/copy.$((generation - 2))" "$private/copy.$((generation - 1))" "$run/done/told.$((generation - 1))".*
}
