package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/google/go-github/v62/github"
)

// RedeliveryWindow is how long github.com can deliver an event again.
const RedeliveryWindow = 3 * 24 * time.Hour

// Delivery is one attempt by GitHub to deliver a webhook. A redelivery has the same GUID.
type Delivery struct {
	ID     int64     `json:"id"`
	GUID   string    `json:"guid"`
	Event  string    `json:"event"`
	Status int       `json:"status_code"`
	At     time.Time `json:"delivered_at"`
}

const deliveriesPath = "app/hook/deliveries?per_page=100"

// RecentDeliveries lists the newest deliveries.
func (a *App) RecentDeliveries(ctx context.Context) ([]Delivery, error) {
	return get[[]Delivery](ctx, a.own, deliveriesPath)
}

// DeliveriesSince lists the deliveries after a moment, newest first.
func (a *App) DeliveriesSince(ctx context.Context, moment time.Time) (all []Delivery, err error) {
	for path := deliveriesPath; ; {
		page, response, err := send[[]Delivery, empty](ctx, a.own, http.MethodGet, path, nil)
		// Retry a later page. After long downtime there are thousands, and one failure would lose
		// them all.
		for tries := 0; err != nil && path != deliveriesPath && tries < 5 && ctx.Err() == nil; tries++ {
			wait := time.Second << tries
			if refusal, ok := errors.AsType[*Error](err); ok {
				wait = max(wait, refusal.Wait)
			}
			select {
			case <-ctx.Done():
			case <-time.After(wait):
				page, response, err = send[[]Delivery, empty](ctx, a.own, http.MethodGet, path, nil)
			}
		}
		for _, delivery := range page {
			if delivery.At.Before(moment) {
				return all, nil
			}
			all = append(all, delivery)
		}
		if err != nil || response.Cursor == "" {
			return all, err
		}
		path = deliveriesPath + "&cursor=" + url.QueryEscape(response.Cursor)
	}
}

// Redeliver asks GitHub for another attempt.
func (a *App) Redeliver(ctx context.Context, delivery Delivery) error {
	_, _, err := send[empty, empty](ctx, a.own, http.MethodPost,
		fmt.Sprintf("app/hook/deliveries/%d/attempts", delivery.ID), nil)
	if _, accepted := errors.AsType[*github.AcceptedError](err); accepted {
		return nil
	}
	return err
}
