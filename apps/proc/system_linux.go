package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// The mark is kept as the soft limit on file locks, which Linux copies on fork
// and exec and has not enforced since 2.4. A variable would not do: "env -i"
// drops it, and servers that set their process title overwrite it.
const markLimit = unix.RLIMIT_LOCKS

func adoptOrphans() error {
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

// markNextChild marks the children that are forked until unmark is called.
func markNextChild(m mark, env []string) (_ []string, unmark func()) {
	var own unix.Rlimit
	// Under a lowered hard limit there is no mark, and descent alone is the proof.
	if unix.Getrlimit(markLimit, &own) != nil || unix.Setrlimit(markLimit, &unix.Rlimit{Cur: uint64(m), Max: own.Max}) != nil {
		return env, func() {}
	}
	return env, func() { _ = unix.Setrlimit(markLimit, &own) }
}

// markOf returns 0 for a process that is gone or is another user's.
func markOf(pid int) mark {
	var limit unix.Rlimit
	_ = unix.Prlimit(pid, markLimit, nil, &limit)
	return mark(limit.Cur)
}

func listPIDs() []int { return numbers(namesIn("/proc")) }

// childrenOf does not know on a kernel that was built without CONFIG_PROC_CHILDREN.
func childrenOf(pid int) (pids []int, known bool) {
	tasks := "/proc/" + strconv.Itoa(pid) + "/task/"
	for _, task := range namesIn(tasks) {
		list, ok := readProc(tasks + task + "/children")
		pids, known = append(pids, numbers(strings.Fields(string(list)))...), known || ok
	}
	return pids, known
}

func namesIn(path string) []string {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	dir := os.NewFile(uintptr(fd), path)
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	return names
}

func numbers(words []string) (found []int) {
	for _, word := range words {
		if number, err := strconv.Atoi(word); err == nil {
			found = append(found, number)
		}
	}
	return found
}

// readProc is os.ReadFile without its five further system calls, which would double the cost.
func readProc(path string) (content []byte, ok bool) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, false
	}
	defer unix.Close(fd)
	var buffer [1024]byte
	for {
		n, err := unix.Read(fd, buffer[:])
		if err != nil {
			return nil, false
		}
		if content = append(content, buffer[:n]...); n == 0 {
			return content, true
		}
	}
}

// inspect reads a living process's row, but for its mark.
func inspect(pid int) (p process, alive bool) {
	stat, ok := readProc("/proc/" + strconv.Itoa(pid) + "/stat")
	if !ok {
		return p, false
	}

	// The fields of proc_pid_stat(5), counted from after the name, which may
	// itself hold spaces and parentheses.
	const state, parent, threads, started = 0, 1, 17, 19
	var fields [started + 1][]byte
	rest := stat[bytes.LastIndexByte(stat, ')')+2:]
	for i := range fields {
		fields[i], rest, _ = bytes.Cut(rest, []byte(" "))
	}
	p.PID = pid
	p.parent, _ = strconv.Atoi(string(fields[parent]))
	p.Started, _ = strconv.ParseUint(string(fields[started]), 10, 64)
	// A zombie's other threads may still run, and hold its ports.
	running, _ := strconv.Atoi(string(fields[threads]))
	return p, !bytes.ContainsAny(fields[state], "ZX") || running > 1
}

func bootID() string {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(boot))
}
