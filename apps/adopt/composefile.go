package adopt

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// composeProject is what docker compose config prints. With its variables
// unresolved, several keys still have either of their two forms.
type composeProject struct {
	Services map[string]composeService `json:"services"`
	Volumes  map[string]struct {
		External      any               `json:"external"`
		DriverOptions map[string]scalar `json:"driver_opts"`
	} `json:"volumes"`
	Secrets map[string]struct{ File string } `json:"secrets"`
	Configs map[string]struct{ File string } `json:"configs"`
}

type composeService struct {
	Image       string                `json:"image"`
	Build       *either[composeBuild] `json:"build"`
	Command     either[[]scalar]      `json:"command"`
	Entrypoint  *either[[]scalar]     `json:"entrypoint"`
	WorkingDir  string                `json:"working_dir"`
	User        scalar                `json:"user"`
	Environment assignments           `json:"environment"`
	EnvFiles    []either[struct {
		Path     string
		Required scalar
	}] `json:"env_file"`
	Ports       []either[composePort]  `json:"ports"`
	Expose      []scalar               `json:"expose"`
	Volumes     []either[composeMount] `json:"volumes"`
	Secrets     []either[composeMount] `json:"secrets"`
	Configs     []either[composeMount] `json:"configs"`
	DependsOn   map[string]dependency  `json:"depends_on"`
	Healthcheck struct {
		Test    either[[]scalar]
		Disable scalar
	} `json:"healthcheck"`
	Profiles        []string `json:"profiles"`
	Restart         scalar   `json:"restart"`
	StopGracePeriod string   `json:"stop_grace_period"`
	// These only add names by which the others reach it.
	ContainerName string                                `json:"container_name"`
	Hostname      string                                `json:"hostname"`
	Networks      map[string]struct{ Aliases []string } `json:"networks"`
}

type composeBuild struct {
	Context    string      `json:"context"`
	Dockerfile string      `json:"dockerfile"`
	Target     string      `json:"target"`
	Args       assignments `json:"args"`
}

type composePort struct{ Target, Published, Protocol scalar }

type composeMount struct {
	Type, Source, Target string
	ReadOnly             scalar `json:"read_only"`
	Volume               struct{ Subpath string }
}

// scalar is a string, or the text of a number or a boolean.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == 'n' {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

// either is a value in its short form, which is a scalar, or in its long one.
type either[Long any] struct {
	short string
	long  Long
	// keys are those of the long form, if that is an object.
	keys map[string]json.RawMessage
}

func (e *either[Long]) UnmarshalJSON(data []byte) error {
	if data[0] != '{' && data[0] != '[' {
		return json.Unmarshal(data, (*scalar)(&e.short))
	}
	_ = json.Unmarshal(data, &e.keys) // An array has none.
	return json.Unmarshal(data, &e.long)
}

// assignments holds NAME=value, or a bare NAME, from a list or from a mapping.
type assignments []string

func (a *assignments) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("{")) {
		return json.Unmarshal(data, (*[]string)(a))
	}
	var mapping map[string]*scalar
	err := json.Unmarshal(data, &mapping)
	for _, name := range slices.Sorted(maps.Keys(mapping)) {
		if value := mapping[name]; value != nil {
			name += "=" + string(*value)
		}
		*a = append(*a, name)
	}
	return err
}

// aliases are the names, beside its own, by which others reach the service.
func (s composeService) aliases() []string {
	names := []string{s.ContainerName, s.Hostname}
	for _, network := range s.Networks {
		names = append(names, network.Aliases...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" || strings.Contains(name, "$") })
}
