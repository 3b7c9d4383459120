package cli

import (
	"slices"
	"strings"

	"github.com/berth/berth/command"
)

// The flags that belong to the shell, and to no command.
const (
	jsonFlag    = "json"
	folderFlag  = "C"
	profileFlag = "profile"
	helpFlag    = "help"
	versionFlag = "version"
	followFlag  = "follow"
	outputFlag  = "output"
)

// globalFlags are accepted before and after any subcommand.
func globalFlags() []command.Param {
	return []command.Param{
		switchFlag("print the result as JSON", jsonFlag),
		{Flags: []string{folderFlag}, Type: command.String, List: command.Folders, Description: "act as if started in this folder"},
		{Flags: []string{profileFlag}, Type: command.String, List: "profiles", Description: "use this profile in place of the active one"},
		switchFlag("show this help", helpFlag, "h"),
	}
}

func switchFlag(description string, names ...string) command.Param {
	return command.Param{Flags: names, Type: command.Boolean, Description: description}
}

func flagNamed(params []command.Param, name string) *command.Param {
	if i := slices.IndexFunc(params, func(p command.Param) bool { return slices.Contains(p.Flags, name) }); i >= 0 {
		return &params[i]
	}
	return nil
}

func dashed(name string) string { return strings.Repeat("-", min(len(name), 2)) + name }

// spellings lists the ways to give an argument at the shell.
func spellings(p command.Param) []string {
	forms := strings.Fields(p.Arg)
	for _, name := range p.Flags {
		forms = append(forms, dashed(name))
	}
	return forms
}

// placeholder stands for a flag's value. It is empty if the flag takes none.
func placeholder(p command.Param) string {
	switch {
	case p.Type == command.Boolean || len(p.Flags) == 0:
		return ""
	case p.Type == command.Integer:
		return "N"
	case p.List == command.Files:
		return "FILE"
	case p.List == command.Folders:
		return "DIR"
	case p.List != "" || len(p.Choices) > 0:
		return "NAME"
	}
	return "TEXT"
}
