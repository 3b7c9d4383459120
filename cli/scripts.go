package cli

import (
	"context"
	"embed"

	"github.com/berth/berth/command"
)

// scripts take the place of urfave/cli's own, whose bash script evaluates the
// line being typed and quotes nothing that it inserts.
//
//go:embed completions
var scripts embed.FS

type completionInput struct {
	Shell string `json:"shell" arg:"SHELL" choices:"bash,zsh,fish" jsonschema:"bash, zsh or fish"`
}

func (s *Shell) completionProgram() entry {
	return program(command.Spec{
		Shell: "completion", Summary: "Print the script that completes berth's command lines",
		Description: "It completes commands, flags, and the names of apps, workspaces and the like. The Debian package installs all three.",
		Examples: []string{
			"source <(berth completion bash)",
			"source <(berth completion zsh)",
			"berth completion fish > ~/.config/fish/completions/berth.fish",
		},
	}, func(_ context.Context, r request, in completionInput) error {
		script, err := scripts.ReadFile("completions/berth." + in.Shell)
		if err != nil {
			return r.topic.usageError("there is no completion for %.100q", in.Shell).WithHint("the shells are: bash, zsh, fish")
		}
		_, err = s.Stdout.Write(script)
		return err
	})
}
