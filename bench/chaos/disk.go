package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/tieout/tieout/internal/health"
)

const diskBytes = 8 << 30

// disk is ClickHouse's folder. Where mounting is permitted it is a tmpfs, which can be made full by shrinking it.
type disk struct {
	dir     string
	mounted bool
}

func mountDisk(dir string) (*disk, error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	d := &disk{dir, exec.Command("mount", "-t", "tmpfs", "-o", fmt.Sprint("mode=700,size=", diskBytes), "tmpfs", dir).Run() == nil}
	if d.mounted {
		say("ClickHouse is on a tmpfs, which a full disk shrinks")
	} else {
		say("a tmpfs cannot be mounted, so a full disk is ClickHouse's min_free_disk_bytes_to_perform_insert")
	}
	return d, nil
}

func (d *disk) resize(bytes uint64) error {
	if output, err := exec.Command("mount", "-o", fmt.Sprint("remount,size=", bytes), d.dir).CombinedOutput(); err != nil {
		return fmt.Errorf("resizing the tmpfs: %w: %s", err, output)
	}
	return nil
}

// takeFreeSpace fails if a file grows meanwhile.
func (d *disk) takeFreeSpace() error {
	var fs syscall.Statfs_t
	if err := syscall.Statfs(d.dir, &fs); err != nil || fs.Bfree == 0 {
		return err
	}
	return d.resize((fs.Blocks - fs.Bfree) * uint64(fs.Bsize))
}

func (d *disk) unmount() {
	if d.mounted {
		_ = exec.Command("umount", "--lazy", d.dir).Run()
	}
}

// fullDuring leaves the server no room to write until meanwhile returns.
func (c *clickHouse) fullDuring(ctx context.Context, meanwhile func()) error {
	if !c.disk.mounted {
		err := c.demandFreeSpace(ctx, 1<<60)
		meanwhile()
		return errors.Join(err, c.demandFreeSpace(ctx, 0))
	}
	err := retry(ctx, "filling the disk", c.disk.takeFreeSpace)
	full, free := context.WithCancel(ctx)
	go func() {
		defer free()
		meanwhile()
	}()
	// The server frees space as it deletes old parts.
	for health.Sleep(full, 200*time.Millisecond) {
		_ = c.disk.takeFreeSpace()
	}
	return errors.Join(err, c.disk.resize(diskBytes))
}

func (c *clickHouse) demandFreeSpace(ctx context.Context, bytes uint64) error {
	return retry(ctx, "setting the free space that inserts need", func() error {
		var tables []string
		err := c.conn.QueryRow(ctx, "SELECT groupArray(name) FROM system.tables WHERE database = currentDatabase() AND engine LIKE '%MergeTree' AND name LIKE '%_rows'").Scan(&tables)
		for _, table := range tables {
			err = errors.Join(err, c.conn.Exec(ctx, fmt.Sprintf("ALTER TABLE %s MODIFY SETTING min_free_disk_bytes_to_perform_insert = %d", table, bytes)))
		}
		return err
	})
}
