package profiles

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/berth/berth/apps/textfile"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/github"
	"github.com/berth/berth/github/accounts"
	"github.com/berth/berth/hosts"
	"github.com/berth/berth/repos"
)

// exportFormat rises whenever an older berth would misread an Export.
const exportFormat = 1

// Export is a profile as a file. It never holds a credential.
type Export struct {
	Format       int                    `json:"format"`
	Name         string                 `json:"name"`
	Settings     db.Settings            `json:"settings"`
	Repositories []repos.Exported       `json:"repositories"`
	Hosts        []db.HostDefinition    `json:"hosts"`
	Accounts     []db.AccountDefinition `json:"accounts"`
	Functions    []json.RawMessage      `json:"functions"`
}

type importInput struct {
	File string `json:"file" arg:"FILE" complete:"files" jsonschema:"what profile export wrote; - reads standard input"`
	Name string `json:"name,omitempty" flag:"name" jsonschema:"the new profile's name; the file's by default"`
}

func (s *Service) exportCommand() *command.Command {
	return command.New(command.Spec{
		Name: "export_profile", Shell: "profile export", Summary: "Print a profile as JSON, for profile import",
		Examples: []string{"berth profile export work > work.json"},
		Risk:     command.Read,
	}, func(ctx context.Context, call *command.Call, in choice) (Export, error) {
		profile, err := s.show(ctx, call, in)
		if err != nil {
			return Export{}, err
		}
		export := Export{Format: exportFormat, Name: profile.Name, Settings: profile.Settings}
		if export.Repositories, err = repos.Export(ctx, s.store, profile.Name); err != nil {
			return Export{}, err
		}
		if export.Accounts, err = accounts.Export(ctx, s.store, profile.Name); err != nil {
			return Export{}, err
		}
		if export.Functions, err = github.Export(ctx, s.store, profile.Name); err != nil {
			return Export{}, err
		}
		export.Hosts, err = hosts.Export(ctx, s.store, profile.Name)
		return export, err
	}, func(v *command.View, export Export) {
		text, _ := json.MarshalIndent(export, "", "  ") // It was JSON a moment ago.
		v.Line(command.Verbatim.Of(string(text)))
	})
}

func (s *Service) importCommand() *command.Command {
	return command.New(command.Spec{
		Name: "import_profile", Shell: "profile import", Summary: "Add a profile from a file",
		Description: "It never overwrites a profile. Its hosts cannot be used until berth hosts test has passed, nor its accounts until berth accounts confirm.",
		Examples:    []string{"berth profile import work.json --name laptop"},
		Risk:        command.Write,
	}, func(ctx context.Context, call *command.Call, in importInput) (db.Profile, error) {
		export, err := readExport(call, in.File)
		if err != nil {
			return db.Profile{}, err
		}
		profile, err := s.add(ctx, cmp.Or(in.Name, export.Name), export.Settings)
		if err != nil {
			return db.Profile{}, err
		}
		if err := repos.Import(ctx, s.store, profile.Name, export.Repositories); err != nil {
			return db.Profile{}, err
		}
		if err := accounts.Import(ctx, s.store, profile.Name, export.Accounts); err != nil {
			return db.Profile{}, err
		}
		if err := github.Import(ctx, call, s.store, profile.Name, export.Functions); err != nil {
			return db.Profile{}, err
		}
		return profile, s.store.ImportHosts(ctx, profile.Name, export.Hosts)
	}, showProfile)
}

func readExport(call *command.Call, file string) (export Export, err error) {
	var text string
	if file == "-" {
		text, err = textfile.Decode(call.Stdin)
	} else {
		text, err = textfile.Read(call.Path(file))
	}
	if err != nil {
		return export, command.Errorf(command.InvalidArguments, "cannot read %s: %v", file, err)
	}
	export.Settings = db.DefaultSettings()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	switch err := decoder.Decode(&export); {
	case export.Format > exportFormat:
		return export, command.Errorf(command.PreconditionFailed, "%s was written by a newer berth", file).WithHint("upgrade berth")
	case err != nil:
		return export, command.Errorf(command.InvalidArguments, "%s is not an exported profile: %.200v", file, err)
	case strings.TrimSpace(text[decoder.InputOffset():]) != "":
		return export, command.Errorf(command.InvalidArguments, "%s has more after its profile", file).WithHint("import one profile at a time")
	case export.Format != exportFormat:
		return export, command.Errorf(command.InvalidArguments, `%s is not an exported profile: it has no "format"`, file)
	}
	return export, cmp.Or(checkSettings(export.Settings), repos.CheckImport(export.Repositories), hosts.PrepareImport(export.Hosts), accounts.CheckImport(export.Accounts))
}
