// Package commit is the protocol that lands each record exactly once. It knows no actor, clock or
// network: only a file system.
//
// A job's state is a [Layout] of subtasks. [Store.TakeOver] fences a subtask's former owner,
// finishes what that owner had committed, and returns a [Ledger], with which the new owner commits.
// Every path that an owner changes lies in its epoch directory or comes out of it, so once that
// directory is renamed the owner can do nothing, however late its calls arrive.
//
// After any error a Ledger and its Owner are spent: a call that failed may have worked, and only
// another takeover finds out.
package commit
