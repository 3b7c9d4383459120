package hosts

import (
	"context"
	"sync"
	"time"

	"github.com/berth/berth/command"
)

// unclaimedFor is how long an outcome waits for a caller who gave up to come back.
const unclaimedFor = 5 * time.Minute

// underWay is the clones that this process is running. One that outlasts its
// caller's patience ends at its own deadline, or with the process: the host
// undoes a clone whose connection has closed.
type underWay struct {
	mu   sync.Mutex
	jobs map[cloneRequest]*job
}

type job struct {
	progress chan string
	done     chan struct{}
	err      error
}

// join waits for the clone, and first starts it unless it is under way.
func (u *underWay) join(ctx context.Context, call *command.Call, request cloneRequest, clone func(progress func(string)) error) error {
	j := u.start(request, clone)
	// An interrupt ends the clone itself, which is then waited for.
	waiting, cancel := call.Waiting(context.WithoutCancel(ctx))
	defer cancel()
	for {
		select {
		case message := <-j.progress:
			call.Progress(message)
		case <-j.done:
			u.forget(request, j)
			return j.err
		case <-waiting.Done():
			return command.Errorf(command.Timeout, "gave up waiting; the clone goes on").
				WithHint("repeat the call to wait for it").WithDetails(stateDetails{"cloning"})
		}
	}
}

type stateDetails struct {
	State string `json:"state"`
}

func (u *underWay) start(request cloneRequest, clone func(progress func(string)) error) *job {
	u.mu.Lock()
	defer u.mu.Unlock()
	if j := u.jobs[request]; j != nil {
		return j
	}
	if u.jobs == nil {
		u.jobs = map[cloneRequest]*job{}
	}
	j := &job{progress: make(chan string, 1), done: make(chan struct{})}
	u.jobs[request] = j
	go func() {
		j.err = clone(j.report)
		close(j.done)
		time.AfterFunc(unclaimedFor, func() { u.forget(request, j) })
	}()
	return j
}

func (u *underWay) forget(request cloneRequest, j *job) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.jobs[request] == j {
		delete(u.jobs, request)
	}
}

func (j *job) report(message string) {
	select {
	case j.progress <- message:
	default: // Nobody is waiting.
	}
}
