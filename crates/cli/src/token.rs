//! `asktell token`. It works on the database itself, so it needs no token and no running server.

use anyhow::{Context, ensure};
use asktell_server::TOKEN_DELAY;
use asktell_store::{DatabaseUrl, Store, Token, TokenRole};
use clap::builder::NonEmptyStringValueParser;
use clap::{Subcommand, ValueEnum};

use crate::serve::Database;
use crate::show;

const LONGEST_NAME: usize = 100;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    database: Database,
}

#[derive(Subcommand)]
enum Action {
    /// Make a token and print it. From the first one on, every request needs a token
    Create {
        /// Who will hold it. Their writes are recorded under this name
        #[arg(value_parser = name)]
        name: String,
        #[arg(long, default_value = "worker")]
        role: Role,
        /// Limit it to this study, which need not exist yet; repeat for several
        #[arg(long = "study", value_name = "STUDY", value_parser = NonEmptyStringValueParser::new())]
        studies: Option<Vec<String>>,
    },
    /// List the tokens, without their secrets
    List {
        /// Print JSON, for scripts
        #[arg(long)]
        json: bool,
    },
    /// Withdraw a token. When this returns, no replica accepts it
    Revoke { name: String },
}

#[derive(Clone, Copy, ValueEnum)]
enum Role {
    /// Read and predict
    Reader,
    /// Also ask, tell, import and correct
    Worker,
    /// Also create, edit and delete studies
    Admin,
}

fn name(text: &str) -> Result<String, String> {
    let is_fit = (1..=LONGEST_NAME).contains(&text.chars().count()) && !text.contains(char::is_control);
    is_fit.then(|| text.to_owned()).ok_or_else(|| format!("give 1 to {LONGEST_NAME} printable characters"))
}

pub async fn run(Args { action, database }: Args) -> anyhow::Result<()> {
    let url: DatabaseUrl = database.url.parse()?;
    let store = match action {
        Action::Create { .. } => Store::open(&database.url).await,
        _ => Store::open_existing(&database.url).await,
    };
    let store = store.with_context(|| format!("cannot open {url}; give the server's --database"))?;
    match action {
        Action::Create { name, role, studies } => {
            let role = match role {
                Role::Reader => TokenRole::Reader,
                Role::Worker => TokenRole::Worker,
                Role::Admin => TokenRole::Admin,
            };
            let is_first = store.token_changes().await? == 0;
            let secret = store.create_token(&name, role, studies.as_deref()).await?;
            let secret = secret
                .with_context(|| format!("a token is named `{name}`; revoke it, or choose another name"))?;
            eprintln!("Made the {role} token `{name}` in {url}. It is shown only once:");
            show::print(secret.reveal())?;
            if is_first {
                eprintln!("From now on, every request needs a token.");
                tokio::time::sleep(TOKEN_DELAY).await;
            }
        }
        Action::List { json: true } => show::print(&serde_json::to_string_pretty(&store.tokens().await?)?)?,
        Action::List { json: false } => show::print(&table(&store.tokens().await?))?,
        Action::Revoke { name } => {
            ensure!(
                store.revoke_token(&name).await?,
                "no live token is named `{name}`; see `asktell token list`"
            );
            tokio::time::sleep(TOKEN_DELAY).await;
            eprintln!("Revoked `{name}`.");
        }
    }
    store.close().await;
    Ok(())
}

fn table(tokens: &[Token]) -> String {
    if tokens.is_empty() {
        return "No tokens.".to_owned();
    }
    let row = |token: &Token| {
        vec![
            token.name.clone(),
            token.role.to_string(),
            token.studies.as_ref().map_or_else(|| "(all)".to_owned(), |names| names.join(", ")),
            format!("{:.0}", token.created_at),
            token.revoked_at.map(|time| format!("{time:.0}")).unwrap_or_default(),
        ]
    };
    let header = ["name", "role", "studies", "created", "revoked"].map(str::to_owned);
    show::table(header.into(), tokens.iter().map(row).collect())
}
