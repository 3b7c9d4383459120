// Package supervisor runs one workspace's apps, in a process of its own that
// lives until the last of them stops. Client is the way to it.
//
// Each app is a state machine (app.go) under the supervisor's one mutex. Each
// launch is a goroutine (run.go) that does the slow work and reports events.
package supervisor

import (
	"context"
	"errors"
	"io/fs"
	"log"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	"github.com/berth/berth/apps/logs"
	"github.com/berth/berth/apps/proc"
	"github.com/berth/berth/command"
	"github.com/berth/berth/daemon"
	"github.com/berth/berth/db"
	"github.com/berth/berth/home"
)

const (
	// folderCheck is how often the supervisor looks whether its folders are gone.
	folderCheck = 3 * time.Second
	// mostThreads keeps the runtime's per-core memory small on a large machine.
	mostThreads = 4
	// startingGCPercent lets the first start end before a collection, and holds until trimMemory.
	startingGCPercent = 400
	// trimDelay lets a start's last writes finish before its memory is returned.
	trimDelay = 200 * time.Millisecond
)

type supervisor struct {
	home   home.Dir
	folder folder
	store  *db.DB
	reaper *proc.Reaper
	logs   *logs.Writer
	exit   context.CancelFunc
	// recovered is closed once nothing is left of an earlier supervisor.
	recovered chan struct{}
	installs  turns
	engines   engines
	journal   journal
	trim      *time.Timer
	runs      sync.WaitGroup
	// firstSamples fires soon after apps have become ready.
	firstSamples *time.Timer
	// planning lets one start at a time lease ports and read files, without mu.
	planning sync.Mutex

	mu        sync.Mutex
	workspace db.Workspace
	root      os.FileInfo
	apps      map[string]*app
	// changed is closed, and replaced, whenever an app changes.
	changed chan struct{}
	// clients counts open connections, and starts those that are starting apps.
	clients, starts int
	// starterServed keeps a reader who gets in first from ending a new supervisor.
	starterServed bool
	exiting       bool
}

func (s *supervisor) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// Run is the supervisor's process, which Client starts.
func Run(dir home.Dir, workspaceID string) error {
	claim, err := daemon.Inherit()
	if err != nil {
		return err
	}
	defer claim.Close()
	runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), mostThreads))
	debug.SetGCPercent(startingGCPercent)
	// Caught and not ignored, since children would inherit the ignoring.
	asked, stopCatching := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer stopCatching()
	ctx, exit := context.WithCancel(context.Background())
	defer exit()

	store := db.New(dir.Database())
	defer store.Close()
	s := &supervisor{home: dir, folder: folderOf(dir, workspaceID), store: store, exit: exit}
	if err := s.open(ctx, workspaceID); err != nil {
		claim.Serve(ctx, func(conn *daemon.Conn) {
			defer exit()
			if conn.ReceiveWithin(answerPatience, new(request)) == nil {
				_ = conn.Send(reply{Error: command.AsError(err)}) // It is logged too.
			}
		})
		return err
	}

	var background sync.WaitGroup
	background.Go(s.endLeftovers)
	background.Go(func() { s.measure(ctx) })
	background.Go(func() { s.watch(ctx, asked.Done()) })
	claim.Serve(ctx, func(conn *daemon.Conn) { s.serve(ctx, conn) })
	background.Wait()
	return s.close()
}

func (s *supervisor) open(ctx context.Context, workspaceID string) (err error) {
	if s.workspace, err = s.store.Workspace(ctx, workspaceID); err != nil {
		return err
	}
	if s.apps, err = loadApps(ctx, s.store, workspaceID, s.folder.death()); err != nil {
		return err
	}
	for _, a := range s.apps {
		if a.supervisor = s; a.unsaved && a.State == Failed { // It died with the last supervisor, unrecorded.
			a.movedAt = time.Now()
			s.noteMove(a)
		}
	}
	// The audit key is random, so no other state folder yields this owner.
	if s.reaper, err = proc.NewReaper(proc.OwnerOf(workspaceID + s.workspace.AuditKey)); err != nil {
		return err
	}
	s.logs = logs.OpenWriter(s.home.Logs(workspaceID))
	s.changed, s.recovered = make(chan struct{}), make(chan struct{})
	s.trim = time.AfterFunc(time.Second, trimMemory)
	s.firstSamples = time.NewTimer(firstSampleDelay)
	return nil
}

// endLeftovers ends whatever an earlier supervisor left.
func (s *supervisor) endLeftovers() {
	defer close(s.recovered)
	died, grace := s.folder.has(runNote), s.folder.lastRun().Grace
	s.noteRun(grace)
	s.sweepContainers(grace)
	if died {
		report(s.reaper.EndLeftovers(grace))
		s.sweepDisplays()
	}
}

func (s *supervisor) noteRun(grace time.Duration) {
	s.folder.write(runNote, runRecord{proc.Self(), grace})
}

// watch stops the stack when asked to by a signal, or when its folder or the
// state folder is deleted.
func (s *supervisor) watch(ctx context.Context, asked <-chan struct{}) {
	ticker := time.NewTicker(folderCheck)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			s.stopIfRootIsGone()
			if _, err := os.Stat(string(s.folder.Dir)); !errors.Is(err, fs.ErrNotExist) {
				continue
			}
		case <-asked:
		}
		s.locked(func() {
			s.exiting = true
			s.stop(nil)
			s.exitIfIdle()
		})
		return
	}
}

// stopIfRootIsGone also catches a folder that was deleted and made again, in
// whose predecessor the apps still sit.
func (s *supervisor) stopIfRootIsGone() {
	s.mu.Lock()
	path := s.workspace.Path
	s.mu.Unlock()
	now, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.root != nil && !os.SameFile(s.root, now) {
		s.stop(nil)
	}
	s.root = now
}

// exitIfIdle needs mu.
func (s *supervisor) exitIfIdle() {
	if s.idle() && (s.clients == 0 && s.starterServed || s.exiting) {
		s.exiting = true
		s.exit()
	}
}

// idle needs mu.
func (s *supervisor) idle() bool {
	for _, a := range s.apps {
		if a.run != nil {
			return false
		}
	}
	return s.starts == 0
}

func (s *supervisor) close() error {
	s.runs.Wait()
	s.trim.Stop()
	grace := s.folder.lastRun().Grace
	s.sweepContainers(grace)
	err := s.reaper.Close(grace)
	s.logs.Close()
	s.save(false)
	if err == nil {
		s.folder.remove(runNote)
	}
	return err
}

// report logs a failure that no caller is there to hear of.
func report(err error) {
	if err != nil {
		log.Print(err)
	}
}

// trimMemory returns what a start used, and keeps the heap small from then on.
func trimMemory() {
	debug.SetGCPercent(25)
	debug.FreeOSMemory()
}
