package cli

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/berth/berth/command"
)

// line is a first reading of a command line, which may be wrong or half typed.
// It finds the topic and the words; urfave/cli then parses that topic's flags.
type line struct {
	topic *topic
	// words are the positional arguments, of which the last trailing came after "--".
	words    []string
	trailing int
	dashes   bool
	// flags holds the last value of each flag, under its first name.
	flags map[string]string
	// given has every flag in order, each joined to its value.
	given []string
	// awaiting is a flag at the very end that lacks its value.
	awaiting *command.Param
	// mistake explains the first word that can be neither a flag nor a subcommand.
	mistake error
}

func readLine(root *topic, args []string) line {
	l := line{topic: root, flags: map[string]string{}}
	for _, arg := range args {
		switch {
		case l.awaiting != nil:
			l.set(l.awaiting, arg)
			l.awaiting = nil
		case l.dashes:
			l.readWord(arg)
			l.trailing++
		case arg == "--":
			l.dashes = len(l.topic.children) == 0 // Before a subcommand, it is what a wrapper passes on.
		case isFlag(arg):
			l.readFlag(arg)
		case len(l.words) == 0 && l.topic.child(arg) != nil:
			l.topic = l.topic.child(arg)
		case len(l.words) == 0 && l.topic.isGroup() && (arg == helpFlag || arg == "h"): // Elsewhere it may name an app.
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
	flags := l.topic.flags()
	flag := flagNamed(flags, strings.TrimPrefix(typed[1:], "-"))
	if short := flagNamed(flags, arg[1:2]); flag == nil && short != nil && short.Type == command.Integer && isNumber(arg[2:]) {
		flag, value, joined = short, arg[2:], true // As in -n5.
	}
	switch {
	case flag == nil && l.mistake == nil:
		l.mistake = l.topic.unknownFlag(typed)
	case flag == nil:
	case joined:
		l.set(flag, value)
	case flag.Type == command.Boolean:
		l.set(flag, "true")
	default:
		l.awaiting = flag
	}
}

func isNumber(text string) bool {
	_, err := strconv.Atoi(text)
	return err == nil
}

func (l *line) set(flag *command.Param, value string) {
	name := flag.Flags[0]
	l.flags[name], l.given = value, append(l.given, dashed(name)+"="+value)
	if flag.FromText(value) == false {
		delete(l.flags, name)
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
