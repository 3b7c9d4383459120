package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

func benchLogs(b *bench) {
	took := b.path("took")
	flood := []string{b.tiny, "flood", "2000000", took}
	entry := fmt.Sprintf(`{"name": "flood", "command": %s, "once": true}`, must(json.Marshal(flood)))
	full, empty := b.workspace("full", entry), b.workspace("empty", `{"name": "quiet", "command": "true", "once": true}`)
	piped := manager{name: "cat to a file", start: func() { b.run("sh", append([]string{"-c", `"$@" | cat > piped`, "sh"}, flood...)...) }, stop: func() {}}

	// The app times its own writes, which leaves out each manager's start.
	capture := b.row("Capture 2 million 100-byte lines, in 64 kB writes", "ms", atMost(1, "supervisord"))
	managers := []manager{b.berthIn(full), b.supervisord(flood), b.pm2(flood), piped}
	for range b.runs {
		for _, m := range managers {
			os.Remove(took)
			m.start()
			await("the flood ends", func() bool {
				text, _ := os.ReadFile(took)
				ms, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
				if err != nil {
					time.Sleep(20 * time.Millisecond) // Leave the cores to the contender.
					return false
				}
				capture.add(m.name, ms)
				return true
			})
			m.stop()
			b.run("sh", "-c", "rm -f piped app0-*.log* pm2/logs/*")
		}
	}

	b.run(b.berth, "-C", empty, "up")
	tail := b.row("The last 200 lines of a full log, from the shell", "ms", atMost(1.5, "an empty log"))
	for range b.runs {
		tail.timeEach(subject, 9, func() { b.run(b.berth, "-C", full, "logs") })
		tail.timeEach("an empty log", 9, func() { b.run(b.berth, "-C", empty, "logs") })
	}
}
