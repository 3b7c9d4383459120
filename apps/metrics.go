package apps

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/berth/berth/apps/metrics"
	"github.com/berth/berth/apps/supervisor"
	"github.com/berth/berth/command"
)

const defaultPoints = 30

type metricsInput struct {
	Target
	Application string `json:"application,omitempty" arg:"APP" complete:"apps" jsonschema:"only this application's metrics"`
	Points      int    `json:"points,omitempty" flag:"points,n" range:"1,120" jsonschema:"how many samples, 30 s apart; 30 by default"`
	Grep        string `json:"grep,omitempty" flag:"grep" jsonschema:"only keys that match this regular expression"`
}

func (s *Service) metricsCommand() *command.Command {
	return command.New(command.Spec{
		Name: "get_application_metrics", Shell: "apps metrics",
		Summary:  "Show apps' CPU, memory and own metrics over time",
		Examples: []string{"berth apps metrics", "berth apps metrics api --grep '^http_' -n 60"},
		Risk:     command.Read, Audience: command.Anyone, Toolset: command.Orchestration,
		Routes: []command.Route{{Method: http.MethodGet, Path: applicationRoute + "/metrics"}},
	}, s.metrics, metrics.Show)
}

func (s *Service) metrics(ctx context.Context, call *command.Call, in metricsInput) (metrics.Report, error) {
	pattern, err := compilePattern("grep", in.Grep)
	if err != nil {
		return metrics.Report{}, err
	}
	w, err := s.statusOf(ctx, call, in.Target)
	if err != nil {
		return metrics.Report{}, err
	}
	if in.Application != "" {
		app, err := w.Application(in.Application)
		if err != nil {
			return metrics.Report{}, err
		}
		w.Applications = []supervisor.Application{app}
	}
	apps, err := s.sampled(ctx, w.ID, w.Applications, cmp.Or(in.Points, defaultPoints))
	return metrics.NewReport(w.ID, apps, func(key string) bool { return pattern == nil || pattern.MatchString(key) }), err
}

// sampled reads the apps' newest samples, once each that is up has had its first.
func (s *Service) sampled(ctx context.Context, workspaceID string, apps []supervisor.Application, newest int) (_ []metrics.App, err error) {
	if slices.ContainsFunc(apps, func(app supervisor.Application) bool { return app.State.Up() }) {
		s.Supervisor(workspaceID).AwaitSamples(ctx, Workspace{Applications: apps}.names())
	}
	found := make([]metrics.App, len(apps))
	for i, app := range apps {
		if found[i].Name = app.Name; app.State.Up() {
			found[i].Generation = app.Generation
		}
		if found[i].Samples, err = metrics.HistoryOf(s.home, workspaceID, app.Name).Newest(newest); err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (s *Service) diagnoseMetrics(ctx context.Context, d *Diagnosis, apps []supervisor.Application) {
	sampled, err := s.sampled(ctx, d.WorkspaceID, apps, 1)
	d.add("", err)
	for _, app := range sampled {
		for _, problem := range app.Current().Problems {
			d.Problems = append(d.Problems, Finding{Application: app.Name, Message: problem,
				Hint: `serve a JSON object or Prometheus text there, or correct "metrics"; it is pulled again within 30 s`})
		}
	}
}
