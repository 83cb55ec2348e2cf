package main

import (
	"context"
	"runtime/debug"

	"github.com/tieout/tieout/internal/policyfile"
	"github.com/tieout/tieout/internal/service"
)

func run(in *invocation) error {
	if _, err := in.parseFlags(); err != nil {
		return err
	}
	policy, err := policyfile.Load(in.settings.Config, policyfile.ForService)
	if err != nil {
		return err
	}
	memory, err := in.settings.Memory()
	if err != nil {
		return err
	}
	debug.SetMemoryLimit(memory.Heap)
	ctx, cancel := untilStopped()
	defer cancel()
	replica, err := in.openService(ctx, policy)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	defer replica.Close()
	return unlessStopped(ctx, replica.Run(ctx))
}

func (in *invocation) openService(ctx context.Context, policy policyfile.File) (*service.Service, error) {
	log, err := in.settings.Logger(in.stderr)
	if err != nil {
		return nil, err
	}
	return service.Open(ctx, in.settings, policy, log)
}

// unlessStopped drops the error of work that a signal cut short.
func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}
