package server

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/internal/decode"
)

type newRecord struct {
	ID     string   `json:"id,omitempty" minLength:"1" doc:"Any text of up to 4,096 bytes. Without one, the record gets the store's next unused number."`
	Vector vector   `json:"vector"`
	Meta   metadata `json:"meta,omitempty"`
}

var recordForm = newForm[newRecord]()

type newRecords []flymem.Record

// Schema describes a list of records.
func (newRecords) Schema(huma.Registry) *huma.Schema { return batchSchema(recordForm.schema()) }

func (r *newRecords) parse(rest []byte) (int, error) {
	records, length, err := parseBatch(rest, recordForm.readObject)
	*r = make(newRecords, len(records))
	for i, record := range records {
		(*r)[i] = flymem.Record{ID: record.ID, Vector: record.Vector, Meta: record.Meta}
	}
	return length, err
}

func (r *newRecords) take(rows [][]float32) error {
	for _, row := range rows {
		*r = append(*r, flymem.Record{Vector: row})
	}
	return nil
}

type putRequest struct {
	Records newRecords `json:"records"`
}

type written struct {
	Added    *int     `json:"added,omitempty" doc:"How many records are new, if the store counts them."`
	Replaced *int     `json:"replaced,omitempty" doc:"How many took the place of one with their id, likewise."`
	IDs      []string `json:"ids" nullable:"false" doc:"The id of each record, in order."`
}

type idList []string

// Schema describes a list of ids.
func (idList) Schema(huma.Registry) *huma.Schema {
	return batchSchema(&huma.Schema{Type: huma.TypeString})
}

func (l *idList) parse(rest []byte) (length int, err error) {
	*l, length, err = parseBatch(rest, func(into *string, value []byte) (err error) {
		if value[0] != '"' {
			return decode.Expected("a string", value)
		}
		*into, err = decode.String(value)
		return err
	})
	return length, err
}

type deleteRequest struct {
	IDs idList `json:"ids,omitempty" doc:"The records to delete. Give these or where."`
	filter
}

type deletion struct {
	Deleted  int `json:"deleted"`
	NotFound int `json:"not_found" doc:"How many of the ids were not stored."`
}

func (s *server) addWrites() {
	operate[putRequest, written](s, huma.Operation{
		OperationID: "put", Method: http.MethodPost, Path: "/v1/records", Metadata: writing.metadata(),
		Summary:     "Store records",
		Description: "Each takes the place of any other with its id. They are stored all together or not at all, and are on disk before the answer.",
	}, s.put)
	operate[deleteRequest, deletion](s, huma.Operation{
		OperationID: "delete", Method: http.MethodPost, Path: "/v1/delete", Metadata: writing.metadata(),
		Summary: "Delete records by id or by filter",
	}, s.delete)
}

func (s *server) put(ctx context.Context, request *putRequest, _ []byte) (_ []byte, err error) {
	if err := s.refusePaths(request.Records); err != nil {
		return nil, err
	}
	answer := written{IDs: make([]string, len(request.Records))}
	for i, record := range request.Records {
		answer.IDs[i] = record.ID
	}
	if memory, ok := s.memory.(batcher); ok {
		err = putCounting(ctx, memory, request.Records, &answer)
	} else if i := slices.Index(answer.IDs, ""); i >= 0 {
		err = &fieldError{"records" + element(i) + ".id", "is required, since this store does not number its records"}
	} else {
		err = s.memory.Put(ctx, request.Records...)
	}
	if err != nil {
		return nil, inRow("records", err)
	}
	return json.Marshal(answer)
}

// putCounting is Put, but fills in the counts, and the ids that the store has chosen.
func putCounting(ctx context.Context, memory batcher, records []flymem.Record, answer *written) error {
	batch, err := memory.Begin(ctx)
	if err != nil {
		return err
	}
	defer batch.Abort()
	batch.Grow(len(records))
	for row, record := range records {
		if err := batch.Put(record); err != nil && blame(err) != nil {
			return &flymem.RowError{Row: row, Err: err}
		} else if err != nil {
			return err
		}
	}
	done, err := batch.Commit()
	if err != nil {
		return err
	}
	answer.Added, answer.Replaced = &done.Added, &done.Replaced
	for i, id := range answer.IDs {
		if id == "" {
			answer.IDs[i], done.Numbers = strconv.FormatUint(done.Numbers[0], 10), done.Numbers[1:]
		}
	}
	return nil
}

func (s *server) delete(ctx context.Context, request *deleteRequest, _ []byte) (_ []byte, err error) {
	var answer deletion
	switch deleter, filters := s.memory.(filterDeleter); {
	case (request.IDs == nil) == (request.Where == ""):
		err = inField("ids", errors.New("give either ids or where"))
	case request.IDs != nil:
		answer.Deleted, err = s.memory.Delete(ctx, request.IDs...)
		slices.Sort(request.IDs)
		answer.NotFound = len(slices.Compact(request.IDs)) - answer.Deleted
	case !filters:
		err = inField("where", errors.New("this store deletes by id alone"))
	default:
		if err = s.check(ctx, request.filter); err == nil {
			answer.Deleted, err = deleter.DeleteWhere(ctx, request.Where, request.Params)
		}
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(answer)
}
