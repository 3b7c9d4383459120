package command

import (
	"slices"
	"strings"
)

// Toolset names the subset of MCP tools that a command belongs to.
type Toolset string

// The toolsets.
const (
	Orchestration Toolset = "orchestration"
	Browser       Toolset = "browser"
	Git           Toolset = "git"
)

// Toolsets lists the toolsets.
func Toolsets() []Toolset { return []Toolset{Orchestration, Browser, Git} }

// ToolsFlag is embedded in the arguments of a command that takes --tools.
type ToolsFlag struct {
	Tools []string `json:"tools,omitempty" flag:"tools" complete:"toolsets" jsonschema:"offer only these sets, joined by commas: orchestration, browser, git"`
}

// Toolsets lists the sets that the flag names, and is empty if it was not given.
func (f ToolsFlag) Toolsets() (toolsets []Toolset, _ error) {
	for _, names := range f.Tools {
		for name := range strings.SplitSeq(names, ",") {
			if !slices.Contains(Toolsets(), Toolset(name)) {
				return nil, Errorf(InvalidArguments, "no set of tools is named %q", name).WithHint("the sets are orchestration, browser and git")
			}
			toolsets = append(toolsets, Toolset(name))
		}
	}
	return toolsets, nil
}
