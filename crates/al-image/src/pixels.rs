//! An image as opaque 8-bit pixels.

use std::borrow::Cow;
use std::fs;
use std::ops::Range;
use std::path::Path;

use al_embed::{ImageKind, Pixels};
use image::codecs::png::PngEncoder;
use image::{ColorType, DynamicImage, ImageEncoder};
use ndarray::{ArrayView2, ArrayView3};

use crate::corner_marks::CornerMark;
use crate::decode::{MAX_FILE_BYTES, check_size};
use crate::{Error, ExtractorId, FeatureSet, footer};

/// A decoded image: opaque, with 8 bits a channel.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    pub(crate) width: usize,
    pub(crate) height: usize,
    /// Brightness, row by row.
    pub(crate) grey: Vec<u8>,
    /// Red, green and blue, unless the file had only grey.
    pub(crate) colour: Option<Vec<u8>>,
}

impl Image {
    /// Reads and decodes a file. An error names it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::decode(&Self::read_file(path)?).map_err(|error| error.at(path))
    }

    /// The bytes of a file that is not too large to [`decode`](Self::decode). An error names it.
    pub fn read_file(path: &Path) -> Result<Vec<u8>, Error> {
        let read = || match fs::metadata(path)?.len() {
            length if length > MAX_FILE_BYTES => Err(Error::FileSize(length)),
            _ => Ok(fs::read(path)?),
        };
        read().map_err(|error| error.at(path))
    }

    /// The image as a PNG file, for programs that cannot show the one it came from.
    pub fn to_png(&self) -> Vec<u8> {
        let (samples, colour) = match &self.colour {
            Some(rgb) => (rgb, ColorType::Rgb8),
            None => (&self.grey, ColorType::L8),
        };
        let mut png = Vec::new();
        PngEncoder::new(&mut png)
            .write_image(
                samples,
                self.width as u32,
                self.height as u32,
                colour.into(),
            )
            .expect("PNG holds any image within the limit on pixels");
        png
    }

    /// Decodes a PNG, JPEG, TIFF, BMP or WebP file, whatever its name said, and turns it upright.
    ///
    /// A 16-bit image is scaled by its own [`BitDepth`](crate::BitDepth). To give a whole set one
    /// scale, use [`ExtractorId::decode`].
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        ExtractorId::new(FeatureSet::default()).decode(bytes)
    }

    pub(crate) fn from_pixels(image: DynamicImage) -> Self {
        let (width, height) = (image.width() as usize, image.height() as usize);
        let samples = match image.color() {
            colour if colour.has_alpha() => flatten(image.into_rgba8().as_chunks().0),
            colour if colour.has_color() => image.into_rgb8().into_raw(),
            _ => image.into_luma8().into_raw(),
        };
        Self::from_samples(width, height, samples)
    }

    /// An image from `(height, width)` grey values, in which 0 is black.
    pub fn from_grey(pixels: ArrayView2<u8>) -> Result<Self, Error> {
        let (height, width) = pixels.dim();
        check_size(width, height)?;
        Ok(Self::from_samples(
            width,
            height,
            pixels.iter().copied().collect(),
        ))
    }

    /// The image in grey, as a camera with this many levels (two at least) would record it.
    pub fn with_grey_levels(mut self, levels: u8) -> Self {
        let levels = usize::from(levels.max(2));
        let recorded: [u8; 256] =
            std::array::from_fn(|grey| (grey * levels / 256 * 255 / (levels - 1)) as u8);
        self.grey
            .iter_mut()
            .for_each(|grey| *grey = recorded[usize::from(*grey)]);
        Self {
            colour: None,
            ..self
        }
    }

    /// The image without what an instrument drew on it: a footer with a scale bar and text, and
    /// marks at the object's corners. It is this that an [`Extractor`](crate::Extractor) measures.
    pub fn without_annotations(&self) -> Cow<'_, Self> {
        let marks = CornerMark::find_all(self);
        // Marks go first, since they would make the object's own rows look like print.
        let unmarked = self.without(&marks);
        if let Some([columns, rows]) = footer::picture_in(&unmarked) {
            return Cow::Owned(unmarked.cropped(columns, rows));
        }
        // With no footer to show that marks are likely, one right angle may be the object's own.
        let is_paired = |mark: &&CornerMark| marks.iter().any(|other| mark.faces(other));
        self.without(marks.iter().filter(is_paired))
    }

    /// Whether it shows an object on an even background, going by its border once any footer is
    /// cut off. One image can mislead, so go by most of a set's.
    pub fn kind(&self) -> ImageKind {
        self.without_annotations().pixels().kind()
    }

    pub(crate) fn pixels(&self) -> Pixels<'_> {
        let samples = self.colour.as_ref().unwrap_or(&self.grey);
        let shape = (self.height, self.width, samples.len() / self.grey.len());
        let values = ArrayView3::from_shape(shape, samples).expect("that is its shape");
        Pixels::new(values).expect("an image has a pixel, and one channel or three")
    }

    fn without<'a>(&self, marks: impl IntoIterator<Item = &'a CornerMark>) -> Cow<'_, Self> {
        let mut image = Cow::Borrowed(self);
        (marks.into_iter()).for_each(|mark| mark.paint_out(image.to_mut()));
        image
    }

    /// A part of the image, or `None` if that is empty or reaches outside it.
    pub fn crop(&self, columns: Range<usize>, rows: Range<usize>) -> Option<Self> {
        let fits = |part: &Range<usize>, length| !part.is_empty() && part.end <= length;
        (fits(&columns, self.width) && fits(&rows, self.height))
            .then(|| self.cropped(columns, rows))
    }

    fn cropped(&self, columns: Range<usize>, rows: Range<usize>) -> Self {
        let crop = |samples: &[u8], n_channels: usize| {
            let lines = samples.chunks(n_channels * self.width);
            let kept = (lines.take(rows.end).skip(rows.start))
                .map(|line| &line[n_channels * columns.start..n_channels * columns.end]);
            Vec::from_iter(kept).concat()
        };
        Self {
            width: columns.len(),
            height: rows.len(),
            grey: crop(&self.grey, 1),
            colour: self.colour.as_ref().map(|colour| crop(colour, 3)),
        }
    }

    /// `samples` has one channel a pixel, or three.
    fn from_samples(width: usize, height: usize, samples: Vec<u8>) -> Self {
        if samples.len() == width * height {
            return Self {
                width,
                height,
                grey: samples,
                colour: None,
            };
        }
        let grey = samples.as_chunks().0.iter().map(brightness).collect();
        Self {
            width,
            height,
            grey,
            colour: Some(samples),
        }
    }
}

/// The BT.601 weights that JPEG uses. They sum to 256, so a grey pixel keeps its value.
fn brightness(rgb: &[u8; 3]) -> u8 {
    let [red, green, blue] = rgb.map(u16::from);
    ((77 * red + 150 * green + 29 * blue + 128) >> 8) as u8
}

/// Lays the image on white, or on black if it is so pale that white would hide it.
fn flatten(pixels: &[[u8; 4]]) -> Vec<u8> {
    const PALE: u8 = 192;
    let on = |backdrop: u16| {
        pixels.iter().map(move |&[red, green, blue, alpha]| {
            let alpha = u16::from(alpha);
            let blend =
                |value| ((u16::from(value) * alpha + backdrop * (255 - alpha) + 127) / 255) as u8;
            [red, green, blue].map(blend)
        })
    };
    let hidden = on(255).all(|rgb| brightness(&rgb) >= PALE);
    on(if hidden { 0 } else { 255 }).flatten().collect()
}
