package ports

import (
	"context"
	"slices"
	"strconv"

	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/db"
)

// Table holds each app's ports, in the order in which its entry lists them.
// A port that was never leased is 0.
type Table map[string][]int

// Leased returns the ports that a workspace's apps already have.
func Leased(ctx context.Context, store *db.DB, workspaceID string, apps []manifest.App) (Table, error) {
	leases, err := store.Leases(ctx, workspaceID)
	return tabulate(apps, leases), err
}

// Lease gives every port of the apps a number, which it then keeps. Only an app
// that is about to start loses one, and only if a stranger has taken it.
func Lease(ctx context.Context, store *db.DB, workspaceID string, apps []manifest.App, starting []string) (Table, error) {
	leases, err := store.Leases(ctx, workspaceID)
	if err != nil {
		return nil, err
	}
	wanted := map[db.Slot]int{}
	for _, app := range apps {
		for i, declared := range app.Ports {
			slot := slotOf(app, i)
			if port := leases[slot]; port == 0 || slices.Contains(starting, app.Name) && !FreeFor(declared.Protocol, port) {
				wanted[slot] = port
			}
		}
	}
	if len(wanted) > 0 {
		leases, err = store.Lease(ctx, workspaceID, wanted, candidates())
	}
	return tabulate(apps, leases), err
}

func slotOf(app manifest.App, index int) db.Slot {
	if variable := app.Ports[index].Variable; variable != "" {
		return db.Slot{Application: app.Name, Name: variable}
	}
	return db.Slot{Application: app.Name, Name: strconv.Itoa(index)}
}

func tabulate(apps []manifest.App, leases map[db.Slot]int) Table {
	table := make(Table, len(apps))
	for _, app := range apps {
		for i := range app.Ports {
			table[app.Name] = append(table[app.Name], leases[slotOf(app, i)])
		}
	}
	return table
}
