package cli

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/berth/berth/command"
)

// line is a first reading of a command line, which may be wrong or half typed.
// It finds the topic; urfave/cli then parses the line for that topic alone.
type line struct {
	topic *topic
	// words are the positional arguments, of which the last trailing came after "--".
	words    []string
	trailing int
	dashes   bool
	// flags holds the last value of each flag, under its first name.
	flags map[string]string
	// awaiting is a flag at the very end that lacks its value.
	awaiting *command.Param
	// mistake explains the first word that can be neither a flag nor a subcommand.
	mistake error
}

func read(root *topic, args []string) line {
	l := line{topic: root, flags: map[string]string{}}
	for _, arg := range args {
		switch {
		case l.awaiting != nil:
			l.flags[l.awaiting.Flags[0]], l.awaiting = arg, nil
		case l.dashes:
			l.readWord(arg)
			l.trailing++
		case arg == "--":
			l.dashes = true
		case isFlag(arg):
			l.readFlag(arg)
		case len(l.words) == 0 && l.topic.child(arg) != nil:
			l.topic = l.topic.child(arg)
		case len(l.words) == 0 && l.topic.isGroup() && arg == helpFlag: // Elsewhere it may name an app.
			l.flags[helpFlag] = ""
		default:
			l.readWord(arg)
		}
	}
	return l
}

func (l *line) readWord(arg string) {
	if l.words = append(l.words, arg); l.mistake == nil && len(l.topic.children) > 0 {
		l.mistake = l.topic.unknownCommand(arg)
	}
}

// isFlag is false for "-" and for a negative number.
func isFlag(arg string) bool {
	rest, dash := strings.CutPrefix(arg, "-")
	first, _ := utf8.DecodeRuneInString(rest)
	return dash && (first == '-' || unicode.IsLetter(first))
}

func (l *line) readFlag(arg string) {
	typed, value, joined := strings.Cut(arg, "=")
	switch flag := flagNamed(l.topic.flags(), strings.TrimPrefix(typed[1:], "-")); {
	case flag == nil && l.mistake == nil:
		l.mistake = l.topic.unknownFlag(typed)
	case flag == nil:
	case flag.Type == command.Boolean && flag.FromText(value) == false:
		delete(l.flags, flag.Flags[0])
	case joined || flag.Type == command.Boolean:
		l.flags[flag.Flags[0]] = value
	default:
		l.awaiting = flag
	}
}

func (l line) has(flag string) bool {
	_, given := l.flags[flag]
	return given
}

// entry is what the line would run. Its topic must be no group.
func (l line) entry() entry {
	return l.topic.entries[max(0, slices.IndexFunc(l.topic.entries, func(e entry) bool { return l.has(e.variant) }))]
}
