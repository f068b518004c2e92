//! Finding items, and carrying them between the API's types and the device's.

use nearlore_api::{self as api, AttributeValue, Code, Result};
use nearlore_core::catalog::SearchRank;

use super::{Session, cursor, parse};
use crate::{Attributes, Catalog, Error, Filter, FilterError, InvalidInput, Item, Value};

const MAX_FILTERS: usize = 32;

impl Session {
    /// See [`api::Items`].
    pub fn items(&self, request: api::Items) -> Result<api::ItemList> {
        InvalidInput::check_text("the text to match", &request.matching, 1024)
            .map_err(Error::from)?;
        let after: Option<SearchRank> = cursor::FOUND.read(request.cursor.as_deref())?;
        let catalog = self.device.catalog()?;
        let (filters, _) = read_filters(&catalog, &request.filters)?;
        let found = catalog.search(&request.matching, &filters).map_err(Error::from)?;
        let rest = &found[found.partition_point(|&(rank, _)| Some(rank) <= after)..];
        let page = &rest[..rest.len().min(request.count.unwrap_or(20) as usize)];
        let items = page.iter().map(|(_, item)| self::found(item));
        let last = page.last().filter(|_| page.len() < rest.len());
        Ok(api::ItemList {
            items: items.collect(),
            total: found.len() as u32,
            cursor: last.map(|(rank, _)| cursor::FOUND.write(rank)),
        })
    }

    /// See [`api::Facets`].
    pub fn facets(&self, _: api::Facets) -> Result<api::FacetList> {
        let catalog = self.device.catalog()?;
        // These identify an item, so nobody browses by them.
        let names = catalog.attribute_names().filter(|it| !["imdb", "tmdb", "isbn"].contains(it));
        let facets = names.filter_map(|name| catalog.column(name)).map(|column| api::Facet {
            name: column.name().to_owned(),
            is_flag: column.has_flags(),
            least: column.quantile(0.0),
            most: column.quantile(1.0),
            values: column.commonest_texts(100).into_iter().map(str::to_owned).collect(),
        });
        Ok(api::FacetList { facets: facets.collect() })
    }
}

pub(super) fn found(item: &Item) -> api::FoundItem {
    api::FoundItem {
        item_id: item.id.to_string(),
        title: item.label().to_owned(),
        tags: item.tags.clone(),
        attributes: attributes(&item.attributes),
    }
}

/// A request's filters, checked against the catalogue, and a warning for each value that no item has.
pub(super) fn read_filters(
    catalog: &Catalog,
    texts: &[String],
) -> Result<(Vec<Filter>, Vec<String>)> {
    InvalidInput::check_size("a request", texts.len(), MAX_FILTERS, "filters")
        .map_err(Error::from)?;
    let (mut filters, mut warnings) = (Vec::new(), Vec::new());
    for text in texts {
        let refuse = |error: FilterError| {
            Code::InvalidInput.quoting(format!("the filter “{text:.100}” {}", error.problem))
        };
        let filter: Filter = text.parse().map_err(refuse)?;
        let unknown = filter.check(catalog).map_err(refuse)?.into_iter();
        warnings.extend(unknown.map(|[name, value]| format!("no item has the {name} “{value}”")));
        filters.push(filter);
    }
    Ok((filters, warnings))
}

/// The device's items for the API's. The names of attributes are put in lower case.
pub fn items(items: Vec<api::Item>) -> Result<Vec<Item>, Error> {
    let item = |api::Item { id, title, tags, description, repeatable, withdrawn, attributes }| {
        let mut item = Item::new(parse(id)?, title).with_tags(tags);
        (item.description, item.repeatable, item.withdrawn) = (description, repeatable, withdrawn);
        Ok(attributes.into_iter().fold(item, |item, (name, value)| match value {
            AttributeValue::Flag(flag) => item.with_attribute(&name, flag),
            AttributeValue::Number(number) => item.with_attribute(&name, number),
            AttributeValue::Text(text) => item.with_attribute(&name, Value::Text(text)),
        }))
    };
    items.into_iter().map(item).collect()
}

/// The API's item for the device's.
pub fn item(item: &Item) -> api::Item {
    api::Item {
        id: item.id.to_string(),
        title: item.title.clone(),
        tags: item.tags.clone(),
        description: item.description.clone(),
        repeatable: item.repeatable,
        withdrawn: item.withdrawn,
        attributes: attributes(&item.attributes),
    }
}

pub(super) fn attributes(attributes: &Attributes) -> api::Attributes {
    let value = |value: &Value| match value {
        Value::Flag(flag) => AttributeValue::Flag(*flag),
        Value::Number(number) => AttributeValue::Number(*number),
        Value::Text(text) => AttributeValue::Text(text.clone()),
    };
    attributes.iter().map(|(name, held)| (name.clone(), value(held))).collect()
}
