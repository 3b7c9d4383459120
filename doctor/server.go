package doctor

import (
	"context"

	"github.com/berth/berth/apps/ports"
	"github.com/berth/berth/daemon"
)

func (e exam) serverState(ctx context.Context) Check {
	folder := daemon.Dir(e.dir.Server())
	if !folder.Running() {
		return e.stoppedServer(ctx)
	}
	status, err := e.server.Status(ctx)
	switch {
	case err != nil:
		return Warning.because("the server is running, and does not answer; %s may say why", folder.Log()).
			withFix("end the process whose pid is in %s; apps keep running", e.dir.ServerFile())
	case !status.Running:
		return e.stoppedServer(ctx)
	case status.Release != e.release:
		return Warning.because("the server is berth %s, and this is %s", status.Release, e.release).
			withFix("berth serve stop; apps keep running, and the next to need the server starts it")
	}
	return OK.because("running at %s (pid %d)", status.URL, status.PID)
}

func (e exam) stoppedServer(ctx context.Context) Check {
	idle := OK.because("not running; it starts when it is needed")
	store, err := e.inspect(ctx)
	if err != nil {
		return idle // The database has a check of its own.
	}
	defer store.Close()
	if profile, err := store.Profile(ctx, ""); err == nil && !profile.Settings.ServerEnabled {
		return Absent.because("it is turned off in the profile %s; agents, berth open and berth ui need it", profile.Name).
			withFix("berth profile set serverEnabled true")
	}
	if remembered, err := store.Server(ctx); err == nil && remembered.Port != 0 && !ports.FreeFor("tcp", remembered.Port) {
		return Warning.because("not running, and another program has its port %d, so it will move to another", remembered.Port).
			withFix("stop that program; or else update the clients that use HTTP, and run berth serve rotate-token in case they sent it the token")
	}
	return idle
}
