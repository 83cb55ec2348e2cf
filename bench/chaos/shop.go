package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/internal/traffic"
)

type importedShop struct {
	traffic.Shop
	events int
}

// importShop imports books, a report and a statement. Half of them would rightly
// give findings, so an open transaction holds the proven clock until all are in.
func (r *rig) importShop(ctx context.Context) error {
	shop := traffic.Shop{Seed: *seed, Batches: 8, PaymentsPerBatch: 1000, Now: r.feed.plan.Now}
	var paths []string
	for _, f := range shop.Files() {
		var content bytes.Buffer
		path := filepath.Join(r.dir, f.Name)
		if err := errors.Join(f.Write(&content), os.WriteFile(path, content.Bytes(), 0o600)); err != nil {
			return err
		}
		paths = append(paths, path)
	}
	events, err := r.runImport(ctx, append(paths, "--dry-run"))
	if err != nil {
		return err
	}
	r.shop = &importedShop{shop, bytes.Count(events, []byte("\n"))}
	return r.feed.abortPoison(ctx, "shop", func() error {
		return retry(ctx, "the shop's import", func() error {
			_, err := r.runImport(ctx, paths)
			if err == nil {
				say("imported a shop's files")
			}
			return err
		})
	})
}

func (r *rig) runImport(ctx context.Context, args []string) ([]byte, error) {
	var said bytes.Buffer
	command := exec.CommandContext(ctx, r.program, append([]string{"import"}, args...)...)
	command.Env, command.Stderr = append(slices.DeleteFunc(os.Environ(), testbed.IsSetting), r.replicaSettings()...), &said
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, bytes.TrimSpace(said.Bytes()))
	}
	return output, nil
}
