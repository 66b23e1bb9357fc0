//! The paper's four data sets: its table 4, and the results in its tables 5 to 8.

/// One data set's design and published results.
#[derive(Clone, Copy)]
pub struct Set {
    pub name: &'static str,
    /// The number of the paper's table.
    pub table: usize,
    pub test_size: usize,
    pub initial_size: usize,
    /// How many of a hybrid start are centres. The paper says only "about half".
    pub hybrid_centres: usize,
    /// The paper's T: the numbers of labels at which accuracy is reported.
    pub budgets: [usize; 4],
    /// Mean accuracy and its standard deviation, by budget and then for RS, CS, BS and HS.
    pub published: [[(f64, f64); 4]; 4],
}

impl Set {
    /// Each selector's published accuracy, averaged over the budgets.
    pub fn published_averages(&self) -> [f64; 4] {
        std::array::from_fn(|selector| {
            let means = self.published.iter().map(|row| row[selector].0);
            means.sum::<f64>() / self.published.len() as f64
        })
    }
}

pub const SETS: [Set; 4] = [
    Set {
        name: "iris",
        table: 5,
        test_size: 75,
        initial_size: 6,
        hybrid_centres: 3,
        budgets: [9, 12, 15, 18],
        published: [
            [
                (0.852, 0.108),
                (0.826, 0.082),
                (0.649, 0.143),
                (0.877, 0.080),
            ],
            [
                (0.869, 0.086),
                (0.858, 0.099),
                (0.723, 0.173),
                (0.902, 0.070),
            ],
            [
                (0.860, 0.119),
                (0.881, 0.070),
                (0.802, 0.152),
                (0.916, 0.042),
            ],
            [
                (0.870, 0.128),
                (0.912, 0.040),
                (0.810, 0.172),
                (0.928, 0.038),
            ],
        ],
    },
    Set {
        name: "soybean",
        table: 6,
        test_size: 25,
        initial_size: 8,
        hybrid_centres: 4,
        budgets: [10, 12, 14, 16],
        published: [
            [
                (0.909, 0.109),
                (0.942, 0.059),
                (0.749, 0.158),
                (0.918, 0.083),
            ],
            [
                (0.930, 0.087),
                (0.959, 0.051),
                (0.802, 0.134),
                (0.938, 0.080),
            ],
            [
                (0.955, 0.057),
                (0.972, 0.041),
                (0.877, 0.126),
                (0.958, 0.060),
            ],
            [
                (0.958, 0.085),
                (0.963, 0.050),
                (0.840, 0.135),
                (0.960, 0.081),
            ],
        ],
    },
    Set {
        name: "breast-w",
        table: 7,
        test_size: 100,
        initial_size: 4,
        hybrid_centres: 2,
        budgets: [6, 8, 10, 12],
        published: [
            [
                (0.876, 0.103),
                (0.915, 0.056),
                (0.692, 0.271),
                (0.921, 0.049),
            ],
            [
                (0.907, 0.072),
                (0.920, 0.050),
                (0.788, 0.220),
                (0.923, 0.043),
            ],
            [
                (0.911, 0.077),
                (0.923, 0.061),
                (0.907, 0.086),
                (0.930, 0.046),
            ],
            [
                (0.930, 0.047),
                (0.931, 0.038),
                (0.928, 0.050),
                (0.946, 0.034),
            ],
        ],
    },
    Set {
        name: "wine",
        table: 8,
        test_size: 50,
        initial_size: 9,
        hybrid_centres: 3,
        budgets: [12, 15, 18, 21],
        published: [
            [
                (0.830, 0.079),
                (0.850, 0.072),
                (0.862, 0.081),
                (0.880, 0.062),
            ],
            [
                (0.860, 0.056),
                (0.856, 0.061),
                (0.859, 0.065),
                (0.887, 0.052),
            ],
            [
                (0.865, 0.060),
                (0.860, 0.071),
                (0.871, 0.062),
                (0.880, 0.055),
            ],
            [
                (0.872, 0.055),
                (0.871, 0.062),
                (0.875, 0.052),
                (0.885, 0.059),
            ],
        ],
    },
];
