use jiff::{SignedDuration, Timestamp};
use remit_engine::triggers::{Tally, tick};

use super::{at, tally};

/// Looks every five minutes, and gives each time that starts a run, as its day and its time in UTC.
fn fired(schedule: &str, from: &str, hours: i64) -> String {
    let mut tally = tally(&format!("schedule: {{{schedule}}}"));
    let looks =
        (0..=hours * 3600).step_by(300).map(|second| at(from) + SignedDuration::from_millis(second * 1000 + 250));
    let times: Vec<_> = looks.filter_map(|now| tick(&mut tally, now)).map(|it| short(it.time)).collect();
    assert_eq!(tally.status.skipped, 0);
    times.join(" ")
}

fn short(time: Timestamp) -> String {
    time.strftime("%d/%H:%M").to_string()
}

fn skips(tally: &Tally) -> String {
    tally.status.skips.iter().map(|skip| format!("{} {}", short(skip.time), skip.reason)).collect::<Vec<_>>().join(", ")
}

#[test]
fn each_time_comes_once_across_both_clock_changes() {
    // In Berlin, 01:00 UTC takes the clocks from 02:00 to 03:00 on 31 March, and from 03:00 to 02:00 on 27 October.
    let (spring, autumn) = ("2030-03-30T23:10:00Z", "2030-10-26T23:10:00Z");
    for (cron, zone, from, hours, expected) in [
        ("30 2 * * *", "Europe/Berlin", spring, 26, "31/01:00 01/00:30"),
        ("30 2 * * *", "Europe/Berlin", autumn, 27, "27/00:30 28/01:30"),
        ("0,30 2,14 * * *", "Europe/Berlin", spring, 14, "31/01:00 31/12:00 31/12:30"),
        ("0,30 2,14 * * *", "Europe/Berlin", autumn, 15, "27/00:00 27/00:30 27/13:00 27/13:30"),
        ("0 1-4 * * *", "Europe/Berlin", spring, 4, "31/00:00 31/01:00 31/02:00"),
        ("30 * * * *", "Europe/Berlin", spring, 3, "30/23:30 31/00:30 31/01:30"),
        ("@hourly", "Europe/Berlin", autumn, 3, "27/00:00 27/01:00 27/02:00"),
        ("*/30 * * * *", "Europe/Berlin", autumn, 3, "26/23:30 27/00:00 27/00:30 27/01:00 27/01:30 27/02:00"),
        // Midnight itself is left out, and half an hour is.
        ("@daily", "America/Havana", "2030-03-09T00:00:00Z", 54, "09/05:00 10/05:00 11/04:00"),
        ("15 2 * * *", "Australia/Lord_Howe", "2030-10-04T12:00:00Z", 52, "04/15:45 05/15:30 06/15:15"),
        ("0 9 * * MON-FRI", "Asia/Kathmandu", "2030-01-04T00:00:00Z", 76, "04/03:15 07/03:15"),
    ] {
        assert_eq!(fired(&format!("cron: '{cron}', timeZone: {zone}"), from, hours), expected, "{cron} {zone}");
    }
}

#[test]
fn times_that_were_missed_are_recorded_and_at_most_the_latest_runs() {
    for (missed, now, run, skipped) in [
        ("RunLatest", "03:30:00", Some("01/03:00"), "01/01:00 Missed, 01/02:00 Missed"),
        ("Skip", "03:02:00", Some("01/03:00"), "01/01:00 Missed, 01/02:00 Missed"),
        ("Skip", "03:02:01", None, "01/01:00 Missed, 01/02:00 Missed, 01/03:00 Missed"),
        ("RunLatest", "00:59:59", None, ""),
    ] {
        let (mut tally, now) =
            (tally(&format!("schedule: {{cron: '@hourly', missed: {missed}}}")), at(&format!("2030-01-01T{now}Z")));
        assert_eq!(tick(&mut tally, at("2030-01-01T00:00:00Z")), None);
        assert_eq!((tick(&mut tally, now).map(|it| short(it.time)).as_deref(), &*skips(&tally)), (run, skipped));
        // Nor does a clock that is set back bring any of them again.
        for now in [now, at("2030-01-01T00:30:00Z"), now] {
            assert_eq!((tick(&mut tally, now), &*skips(&tally)), (None, skipped));
        }
    }
}

#[test]
fn resuming_starts_nothing_for_the_past_and_status_shows_only_the_latest_skips() {
    let mut tally = tally("schedule: {cron: '@hourly'}, suspend: true");
    tick(&mut tally, at("2030-01-01T00:10:00Z"));
    tally.trigger.suspend = false;
    assert_eq!(tick(&mut tally, at("2030-01-02T00:00:01Z")), None);
    assert_eq!((tally.status.skipped, tally.status.skips.len()), (24, 5));
    assert!(skips(&tally).ends_with("01/23:00 Suspended, 02/00:00 Suspended"));
    assert!(tick(&mut tally, at("2030-01-02T01:00:00Z")).is_some());
}

#[test]
fn a_changed_schedule_begins_afresh_and_its_event_has_the_local_date() {
    let mut before = tally("schedule: {cron: '@yearly'}");
    tick(&mut before, at("2030-01-01T00:10:00Z"));
    let mut after = Tally { status: before.status, ..tally("schedule: {cron: '@daily', timeZone: Asia/Tokyo}") };
    assert_eq!((tick(&mut after, at("2030-06-01T00:00:00Z")), after.status.skipped), (None, 0));
    assert_eq!(tick(&mut after, at("2030-06-01T15:00:00Z")).unwrap().data["date"], "2030-06-02");
}
