# The steps that berth takes on a host. sh reads this from its standard input,
# and then one line that calls a step. berth closes that input to stop the step.
# A step ends by saying its outcome, since a login script may print anything and
# a restricted account may exit with any status.

say() { printf '\nberth-outcome %s\n' "$*"; }

need_git() {
	command -v git >/dev/null 2>&1 && return
	say no-git
	exit
}

check() {
	need_git
	version=$(git --version </dev/null) && say done "$version"
}

# clone DESTINATION GIT-ARGUMENT...
clone() {
	need_git
	case $1 in
	/*) destination=$1 ;;
	*) destination=$HOME/${1#??} ;;
	esac
	shift
	# The clean-up must outlive the connection.
	trap : HUP PIPE

	existing=${destination%/*}
	while [ -n "$existing" ] && [ ! -e "$existing" ] && [ ! -L "$existing" ]; do
		existing=${existing%/*}
	done
	# Of all who try, mkdir succeeds for one. Only that one may remove the folder.
	if ! { mkdir -p "${destination%/*}/" && mkdir "$destination"; }; then
		remove_parents
		if [ -e "$destination" ] || [ -L "$destination" ]; then say exists; else say failed; fi
		return
	fi

	exec 3<&0
	GIT_TERMINAL_PROMPT=0 GIT_ASKPASS='' SSH_ASKPASS='' SSH_ASKPASS_REQUIRE=never GCM_INTERACTIVE=never \
		git clone --progress "$@" "$destination" </dev/null >&2 3<&- &
	git=$!
	trap '' HUP PIPE TERM
	stop_git_at_end_of_input <&3 >/dev/null 2>&1 &
	watcher=$!
	wait "$git"
	status=$?
	kill -KILL "$watcher" 2>/dev/null
	if [ "$status" -eq 0 ]; then
		say done
		return
	fi

	if rm -rf "$destination"; then
		remove_parents
		say failed
	fi
	# A git that was killed may have left children. This ends the shell too.
	[ "$status" -le 128 ] || kill -KILL "-$$" 2>/dev/null
}

# A process group with this shell's id can only be the one made for this session.
stop_git_at_end_of_input() {
	read -r _
	kill -TERM "-$$" || kill -TERM "$git"
	sleep 2
	kill -KILL "$git"
}

remove_parents() {
	parent=${destination%/*}
	while [ "$parent" != "$existing" ] && rmdir "$parent" 2>/dev/null; do
		parent=${parent%/*}
	done
}
