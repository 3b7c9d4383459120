package repos

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/command"
)

const (
	mostClones   = 50
	clonesAtOnce = 4
)

type batchInput struct {
	Items []batchItem `json:"items,omitempty" required:"agent" jsonschema:"1 to 50, as for clone"`
	URLs  []string    `json:"urls,omitempty" arg:"URL" only:"operator" jsonschema:"clone each into the current folder, under its own name"`
	Mode  string      `json:"mode,omitempty" flag:"mode" choices:"parallel,sequential" jsonschema:"parallel (default) or sequential"`
}

// batchItem is cloneInput without the words that the tool list has already paid for.
type batchItem struct {
	URL    string `json:"url"`
	Path   string `json:"path"`
	Branch string `json:"branch,omitempty"`
}

// Batch is the outcomes of several clones, in the order of their items.
type Batch struct {
	Accepted int            `json:"accepted"`
	Mode     string         `json:"mode"`
	Results  []CloneOutcome `json:"results"`
}

// CloneOutcome holds a repository or an error.
type CloneOutcome struct {
	URL        string         `json:"url"`
	Path       string         `json:"path"`
	OK         bool           `json:"ok"`
	Repository *Repository    `json:"repository,omitempty"`
	Error      *command.Error `json:"error,omitempty"`
}

func (s *Service) cloneBatchCommand() *command.Command {
	return command.New(command.Spec{
		Name: "clone-batch", Shell: "repos clone-batch", Summary: "Clone several repositories, each with its own outcome",
		Examples: []string{"berth repos clone-batch git@github.com:acme/shop.git git@github.com:acme/docs.git"},
		Risk:     command.Write, Audience: command.Anyone, Toolset: command.Git, Outlasts: joinClone,
	}, s.cloneBatch, showBatch)
}

func (in batchInput) check(call *command.Call) (orders []cloneOrder, _ error) {
	for _, url := range in.URLs {
		in.Items = append(in.Items, batchItem{URL: url})
	}
	for _, item := range in.Items {
		concealIfSuspect(call, item.URL)
	}
	if len(in.Items) == 0 || len(in.Items) > mostClones {
		return nil, command.Errorf(command.InvalidArguments, "a batch holds 1 to %d repositories, not %d", mostClones, len(in.Items))
	}
	if !slices.Contains([]string{"", "parallel", "sequential"}, in.Mode) {
		return nil, command.Errorf(command.InvalidArguments, "%.100q is not a mode", in.Mode).WithHint("the modes are: parallel, sequential")
	}
	for i, item := range in.Items {
		order, err := cloneInput(item).check(call)
		if err != nil {
			failure := command.AsError(err)
			failure.Message = fmt.Sprintf("item %d: %s", i+1, failure.Message)
			return nil, failure
		}
		if slices.ContainsFunc(orders, func(other cloneOrder) bool { return within(other.path, order.path) || within(order.path, other.path) }) {
			return nil, command.Errorf(command.InvalidArguments, "item %d: %s overlaps the path of an earlier item", i+1, order.given).WithHint("give each a folder of its own")
		}
		orders = append(orders, order)
	}
	return orders, nil
}

func (s *Service) cloneBatch(ctx context.Context, call *command.Call, in batchInput) (Batch, error) {
	orders, err := in.check(call)
	if err != nil {
		return Batch{}, err
	}
	batch := Batch{len(orders), cmp.Or(in.Mode, "parallel"), make([]CloneOutcome, len(orders))}
	var clones errgroup.Group
	clones.SetLimit(clonesAtOnce)
	if batch.Mode == "sequential" {
		clones.SetLimit(1)
	}
	if tell := call.OnProgress; tell != nil {
		var telling sync.Mutex
		call.OnProgress = func(message string) {
			telling.Lock()
			defer telling.Unlock()
			tell(message)
		}
	}
	for i, order := range orders {
		clones.Go(func() error {
			call.Progress(fmt.Sprintf("cloning %d of %d into %s", i+1, len(orders), order.path))
			repository, err := s.clone(ctx, call, order)
			batch.Results[i] = CloneOutcome{URL: order.url, Path: order.path, OK: true, Repository: &repository}
			if err != nil {
				failure := command.AsError(err)
				failure.Details = nil // Fifty of them would not fit in a reply.
				batch.Results[i] = CloneOutcome{URL: order.url, Path: order.path, Error: failure}
			}
			return err
		})
	}
	if clones.Wait() != nil && !slices.ContainsFunc(batch.Results, func(outcome CloneOutcome) bool { return outcome.OK }) {
		first := batch.Results[0].Error
		return Batch{}, command.Errorf(first.Code, "no repository was cloned; the first: %s", first.Message).WithHint("%s", first.Hint).WithDetails(batch)
	}
	return batch, nil
}

func showBatch(v *command.View, batch Batch) {
	v.Table("PATH", "OUTCOME")
	for _, result := range batch.Results {
		outcome := command.Good.Of("cloned")
		if !result.OK {
			outcome = command.Bad.Of(result.Error.Message)
		}
		v.Row(command.Plain.Of(result.Path), outcome)
	}
}
