//! The reasons for which a command is kept back from the driver.

/// Why something cannot go to the driver yet, from the weakest reason to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub enum Hold {
    #[default]
    No,
    /// The command waits for work that ends by itself.
    Soon,
    /// The command waits, directly or not, for a user event.
    UserEvent,
    /// The command waits for something that has failed, and so has to fail too.
    Failed,
}

/// The strongest holds among a queue's held commands.
#[derive(Clone, Copy, Default)]
pub struct Holds {
    /// Among all of the commands. A marker or a barrier waits for all.
    pub any: Hold,
    /// Among the commands that no later one may overtake.
    pub blocking: Hold,
}

impl Holds {
    pub fn with(self, hold: Hold, blocks: bool) -> Self {
        Self {
            any: self.any.max(hold),
            blocking: if blocks { self.blocking.max(hold) } else { self.blocking },
        }
    }
}
