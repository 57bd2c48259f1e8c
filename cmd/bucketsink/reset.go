package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"bucketsink/internal/commit"
	"bucketsink/internal/coordinate"
	"bucketsink/internal/fault"
	"bucketsink/internal/human"
	"bucketsink/internal/inspect"
	"bucketsink/internal/kafka"
	"bucketsink/internal/record"
	"bucketsink/internal/timefmt"
)

func newReset(source *configSource) *cobra.Command {
	var to string
	var yes bool
	verb := &cobra.Command{
		Use:   "reset --to earliest|latest|group|TIME",
		Short: "Set the job's offsets",
		Long: "Set the job's offsets. Without --yes, only show what that would do.\n\n" +
			"Stop every instance first. Finished files stay as they are: going back lands records a second time,\n" +
			"and going forward leaves some out.",
		Example: "  bucketsink reset --to '2024-03-01 09:00'\n  bucketsink reset --to group --yes",
		Args:    onlyFlags,
		RunE: func(verb *cobra.Command, _ []string) error {
			in, err := source.open(verb.ErrOrStderr(), readWrite)
			if err != nil {
				return err
			}
			defer in.close()
			target, err := in.resetTarget(to)
			if err != nil {
				return err
			}
			return in.reset(verb.Context(), target, yes, verb.OutOrStdout())
		},
	}
	verb.Flags().StringVar(&to, "to", "", "earliest, latest, group (the consumer group's offsets) or a time")
	verb.Flags().BoolVar(&yes, "yes", false, "do it")
	// These fail only for an unknown flag.
	_ = verb.MarkFlagRequired("to")
	_ = verb.RegisterFlagCompletionFunc("to", cobra.FixedCompletions([]string{"earliest", "latest", "group"}, cobra.ShellCompDirectiveNoFileComp))
	return verb
}

func (in *instance) resetTarget(to string) (coordinate.Target, error) {
	switch strings.ToLower(to) {
	case "earliest":
		return coordinate.Target{Point: kafka.Earliest()}, nil
	case "latest":
		return coordinate.Target{Point: kafka.Latest()}, nil
	case "group":
		return coordinate.Target{Group: true}, nil
	}
	at, err := timefmt.ParseInstant(to, in.config.Zone)
	if err != nil {
		return coordinate.Target{}, fault.Usage("--to takes earliest, latest, group or a time: %w", err)
	}
	return coordinate.Target{Point: kafka.At(at)}, nil
}

func (in *instance) reset(ctx context.Context, to coordinate.Target, yes bool, out io.Writer) error {
	files, err := in.config.Output.Connect()
	if err != nil {
		return err
	}
	defer files.Close()
	store := commit.NewStore(files)
	before, err := committedOffsets(ctx, store)
	if err != nil {
		return err
	}
	if !yes {
		after, err := in.coordination().Resolve(ctx, to)
		if err == nil {
			printMoves(out, before, after)
			fmt.Fprintln(out, "\nNothing was changed. Add --yes to do this.")
		}
		return err
	}
	unlock, err := in.config.Output.Lock()
	if err != nil {
		return err
	}
	defer unlock()
	after, err := in.coordination().Reset(ctx, store, to)
	if err == nil {
		printMoves(out, before, after)
		fmt.Fprintln(out, "\nThe offsets are reset.")
	}
	return err
}

func committedOffsets(ctx context.Context, store *commit.Store) (record.Offsets, error) {
	state, err := inspect.ReadState(ctx, store)
	if err != nil && !errors.Is(err, commit.ErrNoState) {
		return nil, err
	}
	offsets := record.Offsets{}
	for partition, progress := range state.Progress() {
		offsets[partition] = progress.Next
	}
	return offsets, nil
}

func printMoves(out io.Writer, before record.Offsets, after map[record.Partition]coordinate.Start) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "PARTITION\tFROM\tTO\tEFFECT")
	for _, partition := range record.Sorted(after) {
		from, known := before[partition]
		switch to := after[partition].Next; {
		case !known:
			fmt.Fprintf(table, "%s\t-\t%d\tstarts at %s\n", partition, to, after[partition].Source)
		case to < from:
			fmt.Fprintf(table, "%s\t%d\t%d\tlands %s again\n", partition, from, to, human.Count(from-to, "offset"))
		case to > from:
			fmt.Fprintf(table, "%s\t%d\t%d\tleaves out %s\n", partition, from, to, human.Count(to-from, "offset"))
		default:
			fmt.Fprintf(table, "%s\t%d\t%d\tnone\n", partition, from, to)
		}
	}
	_ = table.Flush() // as with any other print, there is nowhere to report a failure
}
