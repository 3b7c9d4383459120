package supervisor

import (
	"context"
	"database/sql"
	"encoding/json"
	"sync"
	"time"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/redact"
)

// saveDelay gathers the changes of a start or a stop into one transaction.
const saveDelay = 50 * time.Millisecond

// journal is what the database has yet to be told. No app waits on it, so a
// failed write costs only the record.
type journal struct {
	// writing keeps transactions in order.
	writing sync.Mutex

	// The rest needs the supervisor's mutex.
	events []db.Event
	timer  *time.Timer
	// urgent says that a generation has been handed out and not stored.
	urgent bool
}

// loadApps reads what the last supervisor recorded. The apps that it had live
// failed with loss or, if that is nil, were stopped by it.
func loadApps(ctx context.Context, store *db.DB, workspaceID string, loss *command.Error) (map[string]*app, error) {
	rows, err := store.Applications(ctx, workspaceID)
	if err != nil {
		return nil, err
	}
	apps := make(map[string]*app, len(rows))
	for _, row := range rows {
		a := &app{position: noPosition, fingerprint: row.Fingerprint}
		if err := json.Unmarshal([]byte(row.Status), &a.Application); err != nil {
			return nil, err
		}
		if row.Position.Valid {
			a.position = row.Position.V
		}
		if a.Generation = row.Generation; a.State.Live() {
			a.State, a.PID, a.unsaved = Stopped, nil, true
			if a.blame(nil); loss != nil {
				a.State = Failed
				a.blame(loss)
			}
		}
		apps[row.Name] = a
	}
	return apps, nil
}

// noteMove puts an app's new state on the timeline. It needs mu.
func (s *supervisor) noteMove(a *app) {
	details, _ := json.Marshal(struct { // These types always encode.
		Generation int64  `json:"generation"`
		Error      string `json:"error,omitempty"`
	}{a.Generation, redact.Scrubber{}.Text(a.Error)})
	event := db.Event{
		Time: a.movedAt, WorkspaceID: s.workspace.ID, Application: a.Name,
		Kind: db.StateEvent, Source: "supervisor", Action: string(a.State), Outcome: "ok", Details: string(details),
	}
	if a.Error != "" {
		event.Outcome = "error"
	}
	s.journal.events = append(s.journal.events, event)
	s.journal.urgent = s.journal.urgent || a.State == Starting
}

// saveSoon needs mu.
func (s *supervisor) saveSoon() {
	if s.journal.timer == nil {
		s.journal.timer = time.AfterFunc(saveDelay, func() { s.save(false) })
	}
}

// saveGenerations comes before a launch, so that no number is used twice.
func (s *supervisor) saveGenerations() { s.save(true) }

func (s *supervisor) save(onlyIfUrgent bool) {
	s.journal.writing.Lock()
	defer s.journal.writing.Unlock()
	s.mu.Lock()
	if onlyIfUrgent && !s.journal.urgent {
		s.mu.Unlock()
		return
	}
	workspaceID, events := s.workspace.ID, s.journal.events
	if s.journal.timer != nil {
		s.journal.timer.Stop()
	}
	s.journal.events, s.journal.timer, s.journal.urgent = nil, nil, false
	var rows []db.Application
	for _, a := range s.apps {
		if a.unsaved {
			rows, a.unsaved = append(rows, a.row()), false
		}
	}
	s.mu.Unlock()
	if len(rows) == 0 {
		return
	}

	if err := s.store.SaveApplications(context.Background(), workspaceID, rows, events); err != nil {
		report(err)
		s.locked(func() {
			for _, row := range rows {
				s.apps[row.Name].unsaved = true // The next change tries again.
			}
		})
	}
}

func (a *app) row() db.Application {
	status, _ := json.Marshal(a.Application) // This type always encodes.
	return db.Application{
		Name:        a.Name,
		Position:    sql.Null[int]{V: a.position, Valid: !a.dropped()},
		Generation:  a.Generation,
		Fingerprint: a.fingerprint,
		Status:      string(status),
	}
}
