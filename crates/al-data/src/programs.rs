//! What is known of the tables that particular programs write, as data.
//!
//! Names are matched as lower-case words, so `Particle ID`, `particle_id` and `particleId` are one.
//! In a pattern, `a|b` is either word, and `*` is any number of words.

use crate::Reason::{self, *};
use crate::text::words;

/// The columns of one program's tables. Every field but the first is a list of patterns.
struct Program {
    /// A table is this program's if it has any of these signs.
    signs: &'static [Sign],
    /// The columns that may hold a person's classes.
    labels: &'static [&'static str],
    /// What it writes in those for an object that has no class.
    unlabelled: Option<&'static str>,
    /// Whether its own column `label` names images or numbers objects.
    misuses_label: bool,
    ids: &'static [&'static str],
    samples: &'static [&'static str],
    /// The columns that are no features. The first pattern to match counts.
    left_out: &'static [(&'static str, Reason)],
    /// If given, no other column is a measurement.
    measurements: Option<&'static str>,
}

enum Sign {
    /// Each pattern matches some column.
    All(&'static [&'static str]),
    /// The first pattern matches some column, and the second more than half of all.
    Most(&'static str, &'static str),
}

const NOTHING: Program = Program {
    signs: &[],
    labels: &[],
    unlabelled: None,
    misuses_label: false,
    ids: &[],
    samples: &[],
    left_out: &[],
    measurements: None,
};

const ECOTAXA: Program = Program {
    signs: &[
        Sign::All(&["object id", "object annotation category"]),
        Sign::Most("object id", "object|img|sample|acq|process|classif *"),
    ],
    labels: &["object annotation category"],
    ids: &["object id"],
    samples: &["sample id"],
    left_out: &[
        ("img file name", FileName),
        ("object annotation|classif *", Annotation),
        // PlanktoScope numbers the objects within a frame.
        ("object label", Identifier),
        ("object date|time *", Date),
        ("object lat|lon|latitude|longitude|depth|sunpos *", Place),
        ("object x|y|xm|ym|bx|by|xstart|ystart|xmg5|ymg5", Position),
        ("object * centroid row|col|x|y", Position),
        ("object link|tag", Metadata),
        ("object random value", Metadata),
    ],
    measurements: Some("object *"),
    ..NOTHING
};

const IMAGEJ: Program = Program {
    signs: &[
        Sign::All(&["xm", "ym"]),
        Sign::All(&["bx", "by"]),
        Sign::All(&["feret x"]),
        Sign::All(&["area", "mean|perim|circ|major|feret"]),
        Sign::All(&["area", "* int den"]),
    ],
    misuses_label: true,
    samples: &["label"],
    left_out: &[
        ("x|y|xm|ym|slice|frame|ch", Position),
        ("feret x|y", Position),
    ],
    ..NOTHING
};

/// ZooProcess is built on ImageJ, so its tables have the columns of both.
const ZOOPROCESS: Program = Program {
    signs: &[Sign::All(&["item", "label", "area"])],
    labels: &["ident|valid", "pred valid id *"],
    misuses_label: true,
    ids: &["item"],
    samples: &["label"],
    left_out: &[
        ("item", Identifier),
        ("x|y|xm|ym|xmg5|ymg5", Position),
        ("ident|valid|status", Annotation),
        ("pred *", ModelOutput),
        ("tag", Metadata),
    ],
    ..NOTHING
};

const CELLPROFILER: Program = Program {
    signs: &[
        Sign::All(&["image number"]),
        Sign::All(&["* area shape *"]),
        Sign::All(&["* location center x"]),
    ],
    ids: &["object number"],
    samples: &["image number"],
    left_out: &[
        ("* location * x|y|z *", Position),
        ("* shape center x|y|z", Position),
        ("* bounding box minimum|maximum x|y|z", Position),
        ("* object number *", Identifier),
        ("* parent *", Identifier),
        ("* track objects label *", Identifier),
        ("* table|group number|index", Identifier),
        ("* file|path name *", FileName),
        ("* url *", FileName),
        ("* metadata *", Metadata),
        ("* execution time *", Metadata),
        ("* classify *", ModelOutput),
    ],
    ..NOTHING
};

const ILASTIK: Program = Program {
    signs: &[
        Sign::All(&["user label"]),
        Sign::All(&["labelimage oid"]),
        Sign::All(&["center of the object *"]),
    ],
    labels: &["user label"],
    unlabelled: Some("0"),
    ids: &["object id"],
    left_out: &[
        ("user label", Annotation),
        ("probability of *", ModelOutput),
        ("labelimage oid", Identifier),
        ("timestep|frame", Position),
        ("center of the object|skeleton *", Position),
        ("* center 0|1|2", Position),
        ("bounding box minimum|maximum *", Position),
    ],
    ..NOTHING
};

const FLOWCAM: Program = Program {
    signs: &[
        Sign::All(&["particle id"]),
        Sign::All(&["area abd"]),
        Sign::All(&["collage file"]),
    ],
    ids: &["particle id"],
    samples: &["dataset|run|name", "data set"],
    // These are a `.lst` file's names for the columns that `ANY` knows from exports.
    left_out: &[
        ("src x|y", Position),
        ("src|cal image", Metadata),
        ("cal const", Metadata),
        ("fringe size", Metadata),
        ("intensity calimage", Metadata),
    ],
    ..NOTHING
};

/// scikit-image's `regionprops_table`.
const SCIKIT_IMAGE: Program = Program {
    signs: &[Sign::All(&["centroid|bbox 0"])],
    misuses_label: true,
    ..NOTHING
};

/// Our own predictions, joined to the measurements that they came from.
const PREDICTIONS: Program = Program {
    signs: &[Sign::All(&["prediction|predicted|pred *", "confidence"])],
    left_out: &[("confidence", ModelOutput)],
    ..NOTHING
};

const PROGRAMS: [&Program; 7] = [
    &ZOOPROCESS,
    &IMAGEJ,
    &CELLPROFILER,
    &ILASTIK,
    &FLOWCAM,
    &SCIKIT_IMAGE,
    &PREDICTIONS,
];

/// Any table. Only names that leave little doubt are here: `x`, `reaction time` and
/// `refractive index` are measurements.
const ANY: Program = Program {
    labels: &[
        "label|labels|class|classes|classname|target|category|species|taxon|classification",
        "class label|name",
    ],
    samples: &[
        "sample|sampleid|scan",
        "sample|scan|run id|name|number|no|nr|code",
    ],
    left_out: &[
        ("unnamed *", RowCounter),
        ("index|idx|row|rownames|rownum", RowCounter),
        ("row names", RowCounter),
        (
            "* id|ids|uuid|guid|identifier|objid|objectid|rowid|sampleid",
            Identifier,
        ),
        (
            "id|ids|uuid|guid|identifier|objid|objectid|rowid|sampleid *",
            Identifier,
        ),
        ("specimen|barcode|accession", Identifier),
        // IFCB's `roi_number` is one of these.
        (
            "* row|roi|sample|serial|object|particle|image|record|case|specimen|patient|subject|frame|id|code number|no|nr|num|index",
            Identifier,
        ),
        ("* date|datetime|timestamp", Date),
        ("date|datetime|timestamp *", Date),
        ("time", Date),
        ("time stamp|utc", Date),
        ("elapsed|capture|acquisition time", Date),
        ("created|updated at", Date),
        ("* filename|filepath|url", FileName),
        ("* file name|path", FileName),
        ("image|img file|path|name", FileName),
        ("capture|image|roi|frame|bbox x|y", Position),
        ("x|y centroid|start", Position),
        ("centroid x|y|z|row|col *", Position),
        ("centroid|bbox 0|1|2|3|4|5", Position),
        ("centroid weighted|local * 0|1|2", Position),
        ("weighted|local centroid 0|1|2", Position),
        ("bx|by|xstart|ystart", Position),
        ("prediction|predicted|pred", ModelOutput),
        (
            "prediction|predicted|pred class|label|category|species|taxon|score|probability|proba|confidence *",
            ModelOutput,
        ),
        ("y pred|predicted|hat|proba", ModelOutput),
        // FlowCam's settings, and the number of the frame that a particle was in.
        ("calibration factor|image", Metadata),
        ("source image", Metadata),
        ("filter score", Metadata),
        ("camera", Metadata),
        (
            "* note|notes|comment|comments|remark|remarks|description",
            FreeText,
        ),
    ],
    ..NOTHING
};

/// What the names of one table's columns say about them.
pub(crate) struct Names {
    /// Each column's name, as words.
    words: Vec<Vec<String>>,
    /// The programs that may have written the table, and then `ANY`.
    programs: Vec<&'static Program>,
    pub is_ecotaxa: bool,
}

impl Names {
    pub fn new(names: &[String]) -> Self {
        let words: Vec<_> = names.iter().map(|name| words(name)).collect();
        let count = |pattern| words.iter().filter(|name| matches(pattern, name)).count();
        let wrote = |program: &Program| {
            program.signs.iter().any(|sign| match *sign {
                Sign::All(patterns) => patterns.iter().all(|pattern| count(pattern) > 0),
                Sign::Most(one, most) => count(one) > 0 && 2 * count(most) > words.len().max(2),
            })
        };
        let is_ecotaxa = wrote(&ECOTAXA);
        let mut programs = match is_ecotaxa {
            true => vec![&ECOTAXA],
            false => PROGRAMS.into_iter().filter(|it| wrote(it)).collect(),
        };
        programs.push(&ANY);
        Self {
            words,
            programs,
            is_ecotaxa,
        }
    }

    /// The columns that may hold classes, in lists from the most to the least likely.
    pub fn labels(&self) -> impl Iterator<Item = Vec<usize>> {
        let (any, particular) = self.programs.split_last().expect("`ANY` is always there");
        let particular = particular.iter().map(|program| program.labels);
        let lists = particular.chain([&["label"][..], any.labels]);
        lists.map(|patterns| self.matching(patterns).collect())
    }

    /// The mark of an object with no class, if `column` is where its program keeps classes.
    pub fn unlabelled(&self, column: usize) -> Option<&'static str> {
        let mut programs = self.programs.iter();
        programs
            .find(|program| self.is_any(column, program.labels))?
            .unlabelled
    }

    /// Whether `column` is called `label` by a program that means something else by that.
    pub fn may_misuse_label(&self, column: usize) -> bool {
        self.is_any(column, &["label"]) && self.programs.iter().any(|it| it.misuses_label)
    }

    /// Whether `column` is where the table's program numbers objects.
    pub fn is_programs_id(&self, column: usize) -> bool {
        self.programs
            .iter()
            .any(|program| self.is_any(column, program.ids))
    }

    /// The columns that may name samples, the most particular first.
    pub fn samples(&self) -> impl Iterator<Item = usize> {
        (self.programs.iter()).flat_map(|program| self.matching(program.samples))
    }

    /// Why a column of this name is no feature.
    pub fn reason(&self, column: usize) -> Option<Reason> {
        let name = &self.words[column];
        self.programs.iter().find_map(|program| {
            let mut rules = program.left_out.iter();
            let listed = rules.find(|(pattern, _)| matches(pattern, name));
            let is_other = program.measurements.is_some_and(|it| !matches(it, name));
            (listed.map(|&(_, reason)| reason)).or(is_other.then_some(Metadata))
        })
    }

    /// Whether a column's name has a word such as `class` in it.
    pub fn has_word_for_label(&self, column: usize) -> bool {
        let mut words = self.words[column].chunks(1);
        words.any(|word| ANY.labels.iter().any(|pattern| matches(pattern, word)))
    }

    /// The words that come before `class` in a column's name, if the name ends with it.
    pub fn before_class(&self, column: usize, class: &[String]) -> Option<&[String]> {
        self.words[column]
            .strip_suffix(class)
            .filter(|_| !class.is_empty())
    }

    fn matching(&self, patterns: &'static [&str]) -> impl Iterator<Item = usize> {
        (0..self.words.len()).filter(|&column| self.is_any(column, patterns))
    }

    fn is_any(&self, column: usize, patterns: &[&str]) -> bool {
        (patterns.iter()).any(|pattern| matches(pattern, &self.words[column]))
    }
}

/// Whether a cell is far likelier to be in a header than in data.
pub(crate) fn is_telling_name(cell: &str) -> bool {
    let name = words(cell);
    (ANY.labels.iter().chain(&["id"])).any(|pattern| matches(pattern, &name))
}

/// Whether these words, in front of a class's name, make it the name of that class's probability.
pub(crate) fn means_probability(words: &[String]) -> bool {
    [
        "p|prob|proba|probability|score",
        "prob|probability of|class",
    ]
    .iter()
    .any(|pattern| matches(pattern, words))
}

/// Whether a file's name is that of a table in an EcoTaxa export: `ecotaxa*.tsv` or `.txt`.
pub fn is_export_table(file_name: &str) -> bool {
    let name = file_name.to_lowercase();
    name.starts_with("ecotaxa") && (name.ends_with(".tsv") || name.ends_with(".txt"))
}

fn matches(pattern: &str, words: &[String]) -> bool {
    let (first, rest) = pattern.split_once(' ').unwrap_or((pattern, ""));
    match (first, words) {
        ("", _) => words.is_empty(),
        ("*", _) => (0..=words.len()).any(|n_taken| matches(rest, &words[n_taken..])),
        (_, []) => false,
        (_, [word, others @ ..]) => first.split('|').any(|it| it == word) && matches(rest, others),
    }
}
