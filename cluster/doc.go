// Package cluster spreads a memory over several machines, on NATS JetStream.
//
// A collection has a fixed number of shards, and each id belongs to one. A shard is a replicated
// stream, its log. A worker ([Work]) applies one log to an ordinary [flymem.Memory] and answers for
// that shard. A [Client] writes to the logs, asks one worker of each shard, and merges what they say.
// NATS does the replicating, ordering, failing over and routing.
//
// A collection's address is nats://[user:password@]host:port[,host:port...]/name, or the same with
// tls://. No error holds what comes before the @.
//
// # Format version 1
//
// ID is random, so that a collection never meets what is left of an earlier one of its name.
//
//	stream flymem_NAME          flymem.NAME.settings      JSON: see type settings
//	                            flymem.NAME.snapshot.N    JSON: the verified snapshot of shard N
//	stream flymem_NAME_ID_N     flymem.NAME.ID.log.N      the log of shard N: see type entry
//	bucket flymem_NAME_ID                                 snapshots: a store as a tar, cut into objects
//	not stored                  flymem.NAME.ID.grew.N     the log has a new entry
//	                            flymem.NAME.ID.ask.N      a request to one worker of shard N
//	                            flymem.NAME.ID.ask.all    or to one of each shard
package cluster
