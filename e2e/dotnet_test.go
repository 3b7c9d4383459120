package e2e_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/netns"
)

func TestDotnet(t *testing.T) {
	t.Parallel()
	berthtest.Need(t, "dotnet")
	if !netns.Enter(t) {
		return
	}
	dotnet, err := exec.LookPath("dotnet")
	berthtest.Must(t, err)
	dotnet, err = filepath.EvalSymlinks(dotnet)
	berthtest.Must(t, err)
	m := berthtest.New(t)
	m.Env = append(m.Env, "DOTNET_ROOT="+filepath.Dir(dotnet), "HOME="+t.TempDir(), "TMPDIR=/run",
		"DOTNET_CLI_TELEMETRY_OPTOUT=1", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", "DOTNET_GENERATE_ASPNET_CERTIFICATE=false")

	d := m.Workspace(`{"name": "shop", "dotnet": [
		{
			"name": "api", "sdk": "10.0.x", "run": {"project": "api/api.csproj", "arguments": ["--", "--greeting", "hello there"]},
			"ports": [{"variable": "API_PORT", "defaultPort": 5000, "healthCheck": "/health"}]
		},
		{"name": "old", "sdk": "3.1.x", "run": {"project": "api/api.csproj"}, "autostart": false}
	]}`)
	d.Write("nuget.config", `<configuration><packageSources><clear/></packageSources></configuration>`)
	d.Write("api/api.csproj", `<Project Sdk="Microsoft.NET.Sdk.Web">
		<PropertyGroup><TargetFramework>net10.0</TargetFramework><ImplicitUsings>enable</ImplicitUsings></PropertyGroup>
	</Project>`)
	// Every template has this file, whose URL is the same in each worktree.
	d.Write("api/Properties/launchSettings.json", `{"profiles": {"http": {"commandName": "Project", "applicationUrl": "http://localhost:5000"}}}`)
	d.Write("api/Program.cs", `var app = WebApplication.Create(args);
		app.MapGet("/health", () => app.Configuration["greeting"]);
		app.Run();`)

	wrongSDK := d.Fails(command.StartFailed, "up", "old")
	wantAll(t, wrongSDK.Message+wrongSDK.Hint, "SDK 3.1.x", "installed: ", "10.0.", `"sdk"`)

	d.Up()
	wantAll(t, d.Get("api", "/health"), "hello there")
	isCompilerServer := func(pid int) bool { return strings.Contains(berthtest.CommandLine(pid), "VBCSCompiler") }
	if !slices.ContainsFunc(m.Processes(), isCompilerServer) {
		t.Error("no compiler server runs, so its end would prove nothing")
	}
	d.OK("down")
	for _, pid := range m.Processes() {
		t.Errorf("down left %s", berthtest.CommandLine(pid))
	}
}
