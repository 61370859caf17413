package cluster

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"
)

// serverSettingsSubject is a service of NATS's system account, which nats-server.conf exports.
const serverSettingsSubject = "$SYS.REQ.SERVER.PING.VARZ"

// checkDurable returns ErrNotDurable if a log's servers are seen to acknowledge writes before they
// are on disk. It reports whether all of them were seen not to.
func (c *collection) checkDurable(ctx context.Context, log *jetstream.StreamInfo) (confirmed bool, err error) {
	if log.Config.Storage != jetstream.FileStorage || log.Config.PersistMode == jetstream.AsyncPersistMode {
		return false, fmt.Errorf("%w: the stream %s is kept in memory, or flushed asynchronously", ErrNotDurable, log.Config.Name)
	}
	servers := []string{c.conn.ConnectedServerName()}
	if log.Cluster != nil && log.Cluster.Leader != "" {
		servers[0] = log.Cluster.Leader
		for _, replica := range log.Cluster.Replicas {
			servers = append(servers, replica.Name)
		}
	}
	confirmed = true
	for _, server := range servers {
		syncs, seen := c.syncsAlways(ctx, server)
		if seen && !syncs {
			return false, fmt.Errorf(`%w: the NATS server %s lacks "sync_interval: always"`, ErrNotDurable, server)
		}
		confirmed = confirmed && seen
	}
	return confirmed, ctx.Err()
}

// syncsAlways asks a server for its setting. That is not seen if the server is down, or does not show it.
func (c *collection) syncsAlways(ctx context.Context, server string) (syncs, seen bool) {
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	filter, _ := json.Marshal(map[string]any{"server_name": server, "exact_match": true}) // never fails
	reply, err := c.conn.RequestWithContext(ctx, serverSettingsSubject, filter)
	var shown struct {
		Data struct {
			JetStream struct {
				Config *struct {
					SyncAlways bool `json:"sync_always"`
				}
			}
		}
	}
	if err != nil || json.Unmarshal(reply.Data, &shown) != nil || shown.Data.JetStream.Config == nil {
		return false, false
	}
	return shown.Data.JetStream.Config.SyncAlways, true
}
