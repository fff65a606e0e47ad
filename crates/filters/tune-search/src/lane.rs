//! One job of `--jobs`: a thread that evaluates one configuration after another.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;

use anyhow::{Context, Result, ensure};
use child::Keeper;
use child::{Canceller, Request};
use records::Record;

use crate::args::Args;
use crate::evaluate::{self, Outcome};
use crate::serve::Server;
use crate::shared::Shared;

/// How often a configuration is measured at most, while its record is marked `disturbed`.
const ATTEMPTS: usize = 3;

enum Message {
    Evaluate(Order),
    /// End the idle worker. A new one is started for the next evaluation.
    Dismiss,
}

struct Order {
    request: Request,
    configuration: Record,
    best_ms: Option<f64>,
}

/// Nothing of its commands is left once it is dropped.
pub struct Lane {
    index: usize,
    shared: Arc<Shared>,
    orders: Option<Sender<Message>>,
    canceller: Option<Canceller>,
    is_cancelled: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

enum Runner {
    /// The command is started for each evaluation.
    Each(Keeper),
    Serving(Box<Server>),
}

impl Lane {
    /// Starts the lane, which hands each outcome to `report`. Its processes keep `held` open.
    pub fn start(
        args: &Args,
        index: usize,
        held: Option<&File>,
        shared: &Arc<Shared>,
        report: impl Fn(io::Result<Outcome>) + Send + 'static,
    ) -> Result<Self> {
        let is_cancelled = Arc::new(AtomicBool::new(false));
        let (runner, canceller) = if args.serve {
            let server = Server::new(args, index, held, Arc::clone(shared), Arc::clone(&is_cancelled))?;
            (Runner::Serving(Box::new(server)), None)
        } else {
            let keeper = Keeper::start(held).context("cannot start a supervising process")?;
            let canceller = keeper.canceller();
            (Runner::Each(keeper), Some(canceller))
        };
        let (orders, inbox) = mpsc::channel();
        let (is_verbose, is_stopping) = (args.verbose, Arc::clone(&is_cancelled));
        let work = move || runner.work(&inbox, is_verbose, &is_stopping, report);
        let thread = std::thread::Builder::new().spawn(work).context("cannot start a thread")?;
        Ok(Self {
            index,
            shared: Arc::clone(shared),
            orders: Some(orders),
            canceller,
            is_cancelled,
            thread: Some(thread),
        })
    }

    /// Starts an evaluation. A worker may take few samples of one that is clearly slower than `best_ms`.
    pub fn evaluate(&self, args: &Args, configuration: Record, best_ms: Option<f64>) -> Result<()> {
        let request = evaluate::request(args, &self.shared, &configuration, self.index)?;
        if args.serve {
            let changed = args.command.iter().zip(&request.words).find(|(given, filled)| given != filled);
            let word = changed.map_or_else(OsString::new, |(given, _)| given.clone());
            ensure!(
                word.is_empty(),
                "--serve starts the command once, so {} cannot be filled in; read it from standard input",
                cli::printable(&word.to_string_lossy())
            );
        }
        let orders = self.orders.as_ref().context("the search is stopping")?;
        let order = Order { request, configuration, best_ms };
        orders.send(Message::Evaluate(order)).ok().context("a job's thread has ended")
    }

    /// Ends the lane's worker, if it has one, and so frees what that holds.
    pub fn dismiss(&self) {
        if let Some(orders) = &self.orders {
            let _ = orders.send(Message::Dismiss);
        }
    }

    /// Stops the evaluation under way, whose outcome is still reported, and takes no more.
    pub fn cancel(&mut self) {
        self.is_cancelled.store(true, Ordering::SeqCst);
        self.orders = None;
        if let Some(canceller) = &self.canceller {
            canceller.cancel();
        }
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        self.cancel();
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

impl Runner {
    fn work(
        mut self,
        orders: &Receiver<Message>,
        is_verbose: bool,
        is_cancelled: &AtomicBool,
        report: impl Fn(io::Result<Outcome>),
    ) {
        for message in orders {
            match message {
                Message::Evaluate(order) => {
                    let mut outcome = self.run(&order, is_verbose);
                    for _ in 1..ATTEMPTS {
                        let is_disturbed = outcome.as_ref().is_ok_and(Outcome::is_disturbed);
                        if is_disturbed && !is_cancelled.load(Ordering::SeqCst) {
                            outcome = self.run(&order, is_verbose);
                        }
                    }
                    report(outcome);
                }
                Message::Dismiss => {
                    if let Self::Serving(server) = &mut self {
                        server.dismiss();
                    }
                }
            }
        }
    }

    fn run(&mut self, order: &Order, is_verbose: bool) -> io::Result<Outcome> {
        match self {
            Self::Each(keeper) => evaluate::run(keeper, &order.request, is_verbose),
            Self::Serving(server) => server.evaluate(&order.configuration, order.best_ms),
        }
    }
}
