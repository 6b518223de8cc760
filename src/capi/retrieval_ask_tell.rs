//! Ask and tell, and the points on which a host has died.

use std::mem::MaybeUninit;

use super::arguments::{Input, Output, as_count, as_index, give, give_pair, required};
use super::boundary::{Status, boundary};
use super::retrieval::{RetrievalHandle, kind_of, retrieval_at};
use crate::error::ensure;
use crate::{Answer, Error, Result, Retrieval, Want};

/// Fills `theta[n][parameters]` with as many points as fit, and gives their count. Room for none
/// is an error, and the room never changes the result. EXOFLOW_OK with a count of 0 means that the
/// run has finished or spent its budget. EXOFLOW_PENDING, also with a count of 0, means that
/// replies are owed first. The engine does its work here, between two batches, and a checkpoint
/// that cannot be written is reported here. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_retrieval_ask(
    retrieval: *mut RetrievalHandle,
    theta: *mut f64,
    theta_len: i64,
    out_count: Option<&mut MaybeUninit<i64>>,
) -> Status {
    boundary(|| {
        let theta = unsafe { Output::new("theta", theta, theta_len)? };
        ask(&mut *unsafe { retrieval_at(retrieval)? }, theta, None, out_count)
    })
}

/// As exoflow_retrieval_ask, and also fills `ids[n]`, by which replies can come in any order. An id
/// is the point's number in the run, and a restart does not change it. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_retrieval_ask_points(
    retrieval: *mut RetrievalHandle,
    theta: *mut f64,
    theta_len: i64,
    ids: *mut i64,
    ids_len: i64,
    out_count: Option<&mut MaybeUninit<i64>>,
) -> Status {
    boundary(|| {
        let theta = unsafe { Output::new("theta", theta, theta_len)? };
        let ids = unsafe { Output::new("ids", ids, ids_len)? };
        ensure!(ids.len() > 0, Argument, "ids has 0 elements; give room for at least one point");
        ask(&mut *unsafe { retrieval_at(retrieval)? }, theta, Some(ids), out_count)
    })
}

fn ask(
    retrieval: &mut Retrieval,
    theta: Output<f64>,
    ids: Option<Output<i64>>,
    out_count: Option<&mut MaybeUninit<i64>>,
) -> Result<()> {
    let out_count = required("out_count", out_count)?;
    let dim = retrieval.parameters().len();
    ensure!(
        theta.len() >= dim,
        Argument,
        "theta has {} elements; give room for at least one point of {dim}",
        theta.len()
    );
    let room = (theta.len() / dim).min(ids.as_ref().map_or(usize::MAX, Output::len));
    let asked = retrieval.ask(room);
    if matches!(asked, Ok(None) | Err(Error::Pending(_))) {
        out_count.write(0);
    }
    if let Some(points) = asked? {
        theta.fill(&points.theta);
        let numbers: Vec<i64> = points.ids.iter().map(|&id| id as i64).collect();
        ids.into_iter().for_each(|ids| ids.fill(&numbers));
        out_count.write(numbers.len() as i64);
    }
    Ok(())
}

/// Gives the kind of call that the batch in flight wants, which is EXOFLOW_VALUES unless
/// derivatives were offered, and how many of its points have yet to be handed out. If every point
/// has been answered, it first moves on to the next batch, as an ask would. So with nothing owed,
/// a count of 0 means finished. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_retrieval_batch(
    retrieval: *mut RetrievalHandle,
    out_kind: Option<&mut MaybeUninit<i32>>,
    out_waiting: Option<&mut MaybeUninit<i64>>,
) -> Status {
    boundary(|| {
        let out_kind = required("out_kind", out_kind)?;
        give("out_waiting", out_waiting, || {
            let (want, waiting) = unsafe { retrieval_at(retrieval)? }.batch()?;
            out_kind.write(kind_of(want));
            Ok(waiting as i64)
        })
    })
}

/// Takes the model's `y[n][observables]` for the n oldest points owed, in order, or without an
/// observation their n values of ln L. A row with a NaN, or with an infinite prediction of a
/// measurement, rejects its point, and is counted. If the call fails, no point is taken. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_retrieval_tell(
    retrieval: *mut RetrievalHandle,
    y: *const f64,
    y_len: i64,
) -> Status {
    let (no_ids, none) = (std::ptr::null(), std::ptr::null());
    unsafe { exoflow_retrieval_tell_points(retrieval, no_ids, 0, y, y_len, none, 0, none, 0) }
}

/// As exoflow_retrieval_tell, for the owed points `ids[n]` in any order, or for the oldest if
/// `ids_len` is 0. `derived[n][derived values]` is empty if none were declared. `slopes` holds n
/// equal blocks, each of the length that exoflow_retrieval_slopes_len gives for the batch's kind. A
/// Jacobian's block may be longer, and in a batch of EXOFLOW_VALUES `slopes` is ignored. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_retrieval_tell_points(
    retrieval: *mut RetrievalHandle,
    ids: *const i64,
    ids_len: i64,
    y: *const f64,
    y_len: i64,
    derived: *const f64,
    derived_len: i64,
    slopes: *const f64,
    slopes_len: i64,
) -> Status {
    boundary(|| {
        let mut retrieval = unsafe { retrieval_at(retrieval)? };
        let ids = unsafe { Input::new("ids", ids, ids_len)? };
        let y = unsafe { Input::new("y", y, y_len)? };
        let ids = told_ids(&retrieval, &ids, &y)?;
        let count = ids.len();
        let y = y.holding(count, retrieval.observables())?;
        let derived = unsafe { Input::new("derived", derived, derived_len)? }
            .holding(count, retrieval.derived().len())?;
        let slopes = unsafe { Input::new("slopes", slopes, slopes_len)? };
        ensure!(
            retrieval.wanted() == Want::Values || slopes.len().is_multiple_of(count),
            Argument,
            "slopes has {} elements; it must hold an equal block for each of {count} points",
            slopes.len()
        );

        let answer = |(index, id)| {
            let [y, derived, slopes] = [&y, &derived, &slopes].map(|array| {
                let width = array.len() / count;
                &array.slice()[index * width..][..width]
            });
            (id, Answer { y, derived, slopes })
        };
        retrieval.tell(&ids.into_iter().enumerate().map(answer).collect::<Vec<_>>())
    })
}

fn told_ids(retrieval: &Retrieval, ids: &Input<i64>, y: &Input<f64>) -> Result<Vec<usize>> {
    if ids.len() > 0 {
        return ids.slice().iter().map(|&id| as_count("an id", id)).collect();
    }
    let count = y.count_rows(retrieval.observables())?;
    let oldest: Vec<usize> = retrieval.owed().take(count).collect();
    ensure!(
        oldest.len() == count,
        Argument,
        "y holds {count} points, and {} are owed; tell only what ask has handed out",
        oldest.len()
    );
    Ok(oldest)
}

/// Takes back every point that is owed, to hand it out again, as after a worker was lost.
/// Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_retrieval_recall(retrieval: *mut RetrievalHandle) -> Status {
    boundary(|| unsafe { retrieval_at(retrieval)? }.recall())
}

/// Gives the number of points that earlier processes took and never answered, by the checkpoint,
/// which it opens. If the model ended one of them, it did so on one of these points. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_retrieval_interruptions(
    retrieval: *mut RetrievalHandle,
    out_count: Option<&mut MaybeUninit<i64>>,
) -> Status {
    let count = || Ok(unsafe { retrieval_at(retrieval)? }.interruptions()?.len() as i64);
    boundary(|| give("out_count", out_count, count))
}

/// Fills `theta[parameters]` with one of those points, and gives its id and the number of processes
/// that have ended on it. A scheduler's kill explains one, and hardly two. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_retrieval_interruption(
    retrieval: *mut RetrievalHandle,
    index: i64,
    theta: *mut f64,
    theta_len: i64,
    out_id: Option<&mut MaybeUninit<i64>>,
    out_times: Option<&mut MaybeUninit<i64>>,
) -> Status {
    boundary(|| {
        let points = unsafe { retrieval_at(retrieval)? }.interruptions()?;
        let point = &points[as_index("index", index, points.len())?];
        let theta =
            unsafe { Output::new("theta", theta, theta_len)? }.holding(1, point.theta.len())?;
        let numbers = [point.id as i64, point.count as i64];
        give_pair(["out_id", "out_times"], [out_id, out_times], numbers)?;
        theta.fill(&point.theta);
        Ok(())
    })
}

/// Rejects an unanswered point of the batch in flight, without a call of the model. It is for a
/// point on which the model dies. Since 0.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exoflow_retrieval_skip(
    retrieval: *mut RetrievalHandle,
    id: i64,
) -> Status {
    boundary(|| unsafe { retrieval_at(retrieval)? }.skip(as_count("id", id)?))
}
