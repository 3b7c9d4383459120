package command

import (
	"encoding/json"
	"sync"
	"time"
)

// ownAnswer is how long a handler that watches the caller's patience itself has
// to give its own, better, answer.
const ownAnswer = 500 * time.Millisecond

// unfinished is the details of a write that its caller has stopped waiting for.
type unfinished struct {
	Running  bool   `json:"running"`
	Progress string `json:"progress,omitempty"`
}

// outlast waits for a write for as long as the caller's patience lasts. The
// write keeps its admission to its end, and that is what a server waits for.
func (c *Call) outlast(write func() (json.RawMessage, *Error)) (json.RawMessage, *Error) {
	var mu sync.Mutex
	tell, progress := c.OnProgress, ""
	c.OnProgress = func(message string) {
		mu.Lock()
		defer mu.Unlock()
		if progress = message; tell != nil {
			tell(message)
		}
	}
	var data json.RawMessage
	var failure *Error
	done := make(chan struct{})
	go func() {
		defer close(done)
		data, failure = write()
	}()
	select {
	case <-done:
		return data, failure
	case <-time.After(time.Until(c.began.Add(c.Patience + ownAnswer))):
	}
	mu.Lock()
	defer mu.Unlock()
	tell = nil
	return nil, Errorf(Timeout, "gave up waiting; %s goes on to its end", c.Command.Name).
		WithHint("%s", c.Command.Outlasts).WithDetails(unfinished{true, progress})
}
